/** Decides which groups get attention in one pass, and tidies up the documents that none needs. */
import type { Group } from '../aws/groups';
import type { Catalogue } from '../aws/registry';
import { WORKLOAD_TAG } from '../core/names';
import { looksSettled, planFor, reconcileGroup } from './attach';
import type { Context } from './context';

const MINUTE_MS = 60_000;

/** Auto Scaling's rate limit is shared with the rest of the account, so a large fleet is checked in turns. */
const GROUPS_PER_PASS = 15;
const DOCUMENTS_PER_PASS = 20;

/** No new work starts after this, so that a pass ends well within its lock. */
const PASS_MS = 40_000;
const LOCK_MS = 100_000;

/** CloudFormation may still roll back to a document that a deploy has replaced. */
const ROLLBACK_MS = 24 * 60 * MINUTE_MS;

/** Runs `work` unless another invocation is changing groups, and says whether it did. */
export async function exclusively(context: Context, holder: string, work: () => Promise<void>): Promise<boolean> {
  if (!(await context.registry.lock(holder, Date.now() + LOCK_MS))) return false;
  try {
    await work();
  } finally {
    await context.registry.unlock(holder);
  }
  return true;
}

/** This minute's share of the items. Each comes up again after the others have. */
function inTurn<Item>(items: Item[], now: number): Item[] {
  const first = (Math.floor(now / MINUTE_MS) * GROUPS_PER_PASS) % (items.length || 1);
  return [...items.slice(first), ...items.slice(0, first)].slice(0, GROUPS_PER_PASS);
}

/** `eager` takes on every group that needs a change, as a deploy should. */
export async function reconcileGroups(context: Context, tagged: readonly Group[], { eager = false } = {}) {
  const startedAt = Date.now();
  const [catalogue, stored] = await Promise.all([context.registry.catalogue(), context.registry.attachments()]);
  const { plans } = catalogue;
  const attachments = new Map(stored.map((attachment) => [attachment.group, attachment]));
  const groups = new Map(tagged.map((group) => [group.name, group]));

  const strangers = tagged.filter((group) => !planFor(group, plans));
  if (strangers.length > 0) {
    const tags = Object.fromEntries(strangers.slice(0, 20).map(({ name, tags }) => [name, tags.get(WORKLOAD_TAG)]));
    context.logger.warn('Groups are tagged with workloads that this coordinator does not have', { groups: tags });
  }

  const names = [...new Set([...tagged.filter((g) => planFor(g, plans)).map((g) => g.name), ...attachments.keys()])];
  const isSettled = (name: string) =>
    looksSettled(groups.get(name), attachments.get(name), planFor(groups.get(name), plans));
  const changing = names.filter((name) => !isSettled(name));
  const queue = eager ? changing : [...inTurn(changing, startedAt), ...inTurn(names.filter(isSettled), startedAt)];
  for (const name of queue) {
    if (Date.now() - startedAt > PASS_MS) break;
    const known = { group: groups.get(name), attachment: attachments.get(name) };
    await context.isolated({ group: name }, () => reconcileGroup(context, name, known, plans));
  }

  const inUse = new Set(stored.map(({ plan }) => plan.document));
  await removeDocuments(context, catalogue, ({ document, at }) => !inUse.has(document) && startedAt - at > ROLLBACK_MS);
}

export async function removeDocuments(
  context: Context,
  catalogue: Catalogue,
  isUnneeded: (retired: Catalogue['retired'][number]) => boolean,
) {
  const unneeded = catalogue.retired.filter(isUnneeded).slice(0, DOCUMENTS_PER_PASS);
  if (unneeded.length === 0) return;
  for (const { document } of unneeded) await context.documents.remove(document);
  await context.registry.saveCatalogue({
    ...catalogue,
    retired: catalogue.retired.filter((one) => !unneeded.includes(one)),
  });
}
