import type { Plan } from '../core/record';
import type { Table } from './table';

/** What the last deploy configured. */
export interface Catalogue {
  readonly plans: readonly Plan[];
  /** Documents of earlier deploys, which a running drain or a rollback may still need. */
  readonly retired: readonly { readonly document: string; readonly at: number }[];
}

/** A group that has our hook. Its drains follow this plan, which is the one that the hook was set up for. */
export interface Attachment {
  readonly group: string;
  /** Tells a group from an earlier one of the same name. */
  readonly arn: string;
  readonly plan: Plan;
  /** False from before the hook is put until after. */
  readonly applied: boolean;
}

const CATALOGUE = { pk: 'coordinator', sk: 'catalogue' };
const LOCK = { pk: 'coordinator', sk: 'lock' };
const ATTACHMENTS = 'attachment';

/** The coordinator's own state, beside the drain records. */
export function registryApi(table: Table) {
  return {
    catalogue: async (): Promise<Catalogue> => (await table.get<Catalogue>(CATALOGUE)) ?? { plans: [], retired: [] },
    saveCatalogue: (catalogue: Catalogue) => table.put(CATALOGUE, catalogue),

    attachment: (group: string) => table.get<Attachment>({ pk: ATTACHMENTS, sk: group }),
    attachments: () => table.all<Attachment>(ATTACHMENTS),
    saveAttachment: (attachment: Attachment) => table.put({ pk: ATTACHMENTS, sk: attachment.group }, attachment),
    dropAttachment: (group: string) => table.delete({ pk: ATTACHMENTS, sk: group }),

    /** False while someone else holds it. */
    lock: (holder: string, heldUntil: number) =>
      table.put(
        LOCK,
        { holder, heldUntil },
        {
          ConditionExpression: 'attribute_not_exists(pk) OR heldUntil < :now OR holder = :holder',
          ExpressionAttributeValues: { ':now': Date.now(), ':holder': holder },
        },
      ),

    unlock: (holder: string) =>
      table.delete(LOCK, { ConditionExpression: 'holder = :holder', ExpressionAttributeValues: { ':holder': holder } }),
  };
}
