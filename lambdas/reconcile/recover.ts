/** Finds the drains that a lost event or a dead execution left without an owner. */
import type { Group } from '../aws/groups';
import type { Attachment, Registry } from '../store/registry';
import type { DrainSummary } from '../store/records';
import { isWaiting } from '../core/lifecycle';
import { correlationId, type LifecycleRecord } from '../core/record';
import { asOf, isHeartbeatOverdue, restartGapMs } from '../core/schedule';
import { emit } from '../runtime';
import type { Context } from './context';
import { hooksThatMayHold, isHeld, type Member } from './holding';
import { watchQueues } from './queues';
import { trackRetained } from './retained';
import { leftToClaims, LONGEST_CLAIM_MS } from './unclaimed';

const MINUTE_MS = 60_000;
/** A function that cannot run fails every drain, so the oldest few tell. */
const DRAINS_SAMPLED = 3;

export async function recoverDrains(context: Context, tagged: readonly Group[], { attachments }: Registry) {
  const open = await context.records.withStatus('open');
  const draining = open.filter(({ mode }) => mode !== 'launch').length;
  // Nothing is published while nothing drains, as a metric costs only in the hours in which it has data.
  if (draining > 0) emit(context, { OpenDrains: [draining, 'Count'] });
  const members = await membersOf(context, attachments, tagged);
  const waiting = [...members].filter(([, member]) => hooksThatMayHold(context, member).length > 0);
  const claimed = new Set(open.map(({ instanceId }) => instanceId));
  const candidates = new Set([...waiting.map(([instanceId]) => instanceId), ...claimed]);

  // The list saves calls. It may be stale or fail, because Claim asks about the owner again.
  const listed =
    candidates.size > 0 && (await context.isolated({}, () => context.executions.running(context.stateMachineArn)));
  const running = listed || new Map<string, number>();
  if (draining > 0) await context.isolated({}, () => watchQueues(context, (owner) => !listed || running.has(owner)));
  for (const { instanceId, owner } of open) if (running.has(owner)) candidates.delete(instanceId);
  const owners = new Set(open.map(({ owner }) => owner));
  const executionArns = [...running.keys()];
  const unclaimed = waiting.filter(([instanceId]) => !claimed.has(instanceId));
  const claimsBegan = [...running].flatMap(([arn, startedAt]) => (owners.has(arn) ? [] : startedAt));
  const left = leftToClaims(context, unclaimed, claimsBegan, Date.now());
  for (const instanceId of left) candidates.delete(instanceId);
  let isAnyUnclaimed = left.length > 0;
  for (const instanceId of candidates) {
    await context.isolated({ instanceId }, async () => {
      const latest = await context.records.latest(instanceId);
      // An execution is listed for a moment after it has closed its record.
      if (latest) owners.add(latest.owner);
      isAnyUnclaimed ||= latest?.status !== 'open';
      await recover(context, instanceId, executionArns, latest, members.get(instanceId));
    });
  }
  const claiming = isAnyUnclaimed ? [...running].filter(([arn]) => !owners.has(arn)) : [];
  await context.isolated({}, () => warnOfStalls(context, open, claiming));
  await trackRetained(context, members);
}

/** An execution whose function cannot run goes on retrying, and publishes nothing. So the sweep watches for it. */
async function warnOfStalls(context: Context, open: readonly DrainSummary[], claiming: [string, number][]) {
  const now = Date.now();
  const [slow] = claiming.find(([, startedAt]) => now - startedAt > LONGEST_CLAIM_MS) ?? [];
  const oldest = await Promise.all(open.slice(0, DRAINS_SAMPLED).map((drain) => context.records.get(drain)));
  const stalled = oldest.filter((record) => isHeartbeatOverdue(record, now));
  for (const record of stalled) context.alerts.raise(record, { kind: 'stuck', cause: 'its heartbeats have stopped' });
  if (stalled.length > 0 || (slow && (await context.executions.isRunning(slow))))
    emit(context, { StuckDrains: [1, 'Count'] });
}

/** The instances of every group that has our hook, whether or not it still has its tag. */
async function membersOf(context: Context, attachments: readonly Attachment[], tagged: readonly Group[]) {
  const groups = new Map(tagged.map((group) => [group.name, group]));
  const members = new Map<string, Member>();
  for (const attachment of attachments) {
    const name = attachment.group;
    const group =
      groups.get(name) ??
      (await context.isolated({ group: name }, () => context.groups.named(name, { withMembers: true })));
    for (const { instanceId, state } of group?.members ?? []) members.set(instanceId, { state, attachment });
  }
  return members;
}

async function recover(
  context: Context,
  instanceId: string,
  running: string[],
  latest?: LifecycleRecord,
  member?: Member,
) {
  const { executions, stateMachineArn } = context;
  const now = Date.now();
  const open = latest?.status === 'open' ? latest : undefined;
  if (open && (await executions.isRunning(open.owner))) return;
  const prefix = `${correlationId({ instanceId, number: open?.number ?? (latest?.number ?? 0) + 1 })}-sweep-`;
  if (open && isWaiting(member?.state) && (open.owner.includes(prefix) || now > asOf(open, now).deadlineAt)) {
    emit(context, { StuckDrains: [1, 'Count'] });
    context.alerts.raise(open, {
      kind: 'stuck',
      cause: 'its execution ended early, after a restart or past the deadline',
    });
  }
  // Without a record, it may be waiting on someone else's hook, for days.
  if (!open && !(member && (await isHeld(context, instanceId, member)))) return;
  if (running.some((arn) => arn.includes(prefix))) return;

  // A name can be used once, so a name for each stretch of time spaces the restarts.
  const gapMs = open ? restartGapMs(open, now) : MINUTE_MS;
  const name = prefix + (Math.floor(now / gapMs) * gapMs) / MINUTE_MS;
  if (await executions.start(stateMachineArn, name, { instanceId, sweep: true })) {
    context.logger.info('Execution started for a drain without an owner', { instanceId, execution: name });
    emit(context, { SweptDrains: [1, 'Count'] });
  }
}
