import { STATUS_INDEX } from '../core/names';
import type { Change, DrainRecord } from '../core/record';
import type { Table } from './table';

type DrainKey = Pick<DrainRecord, 'instanceId' | 'number'>;

/** The attributes that the status index holds. */
export type DrainSummary = Pick<DrainRecord, 'instanceId' | 'number' | 'group' | 'owner' | 'mode'>;

/** Another execution has raised the fencing number. */
export class TakenOver extends Error {
  override readonly name = 'TakenOver';
}

const MAX_CONFLICTS = 5;

const keyOf = ({ instanceId, number }: DrainKey) => ({ pk: instanceId, sk: String(number).padStart(6, '0') });

export function recordsApi(table: Table) {
  async function get(drain: DrainKey & { fence?: number }): Promise<DrainRecord> {
    const record = await table.get<DrainRecord>(keyOf(drain));
    if (!record) throw new TakenOver(`the record of ${drain.instanceId} was deleted`);
    if (record.fence !== (drain.fence ?? record.fence)) throw new TakenOver(`${record.owner} now owns the drain`);
    return record;
  }

  /** Undefined if someone else wrote first. */
  async function replace(record: DrainRecord, change: Change): Promise<DrainRecord | undefined> {
    const next = { ...record, ...change, revision: record.revision + 1 };
    const written = await table.put(keyOf(record), next, {
      ConditionExpression: 'revision = :revision',
      ExpressionAttributeValues: { ':revision': record.revision },
    });
    return written ? next : undefined;
  }

  return {
    get,
    replace,

    latest: (instanceId: string) => table.end<DrainRecord>(instanceId, 'last'),

    /** False if this drain exists already. */
    create: (record: DrainRecord) =>
      table.put(keyOf(record), record, { ConditionExpression: 'attribute_not_exists(pk)' }),

    /**
     * The owner's write, which a closed record does not take. After a write whose answer was lost, `change` sees its
     * own effect and runs again.
     */
    async update(record: DrainRecord, change: (current: DrainRecord) => Change): Promise<DrainRecord> {
      let current = record;
      for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
        if (current.status !== 'open') return current;
        const written = await replace(current, change(current));
        if (written) return written;
        current = await get(record);
      }
      throw new Error(`the record of ${record.instanceId} keeps changing`);
    },

    /** Adds a fact to the instance's latest record, whoever owns it and whether or not it is closed. */
    async annotate(instanceId: string, change: (current: DrainRecord) => Change | undefined): Promise<void> {
      for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
        const current = await table.end<DrainRecord>(instanceId, 'last');
        const wanted = current && change(current);
        if (!wanted || (await replace(current, wanted))) return;
      }
      throw new Error(`the record of ${instanceId} keeps changing`);
    },

    /** Eventually consistent. */
    withStatus: (status: DrainRecord['status']) =>
      table.query<DrainSummary>({
        IndexName: STATUS_INDEX,
        KeyConditionExpression: '#status = :status',
        ExpressionAttributeNames: { '#status': 'status' },
        ExpressionAttributeValues: { ':status': status },
      }),
  };
}
