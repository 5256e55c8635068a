import { describeError, isDenied } from '../aws/errors';
import { cursorFor, type Cursor } from '../core/cursor';
import { isLeavingPool, isPastHooks, isRetained, isWaiting, willReturn } from '../core/lifecycle';
import { noticeOfStart } from '../core/notices';
import type { Mode } from '../core/protocol';
import { newRecord, withProblems, type Change, type DrainRecord, type Plan } from '../core/record';
import { REFUSAL_GAP_MS, hasLapsed } from '../core/schedule';
import { readSignal, type Signal } from '../core/signal';
import { ACTION_LAPSED, isRelease, skipped } from '../core/verdict';
import { emit } from '../runtime';
import type { Context, Task } from './context';
import { Drain } from './drain';

type Claimed =
  | Cursor
  | { readonly next: 'Ignored'; readonly reason: string }
  | (Signal & { readonly next: 'Claim'; readonly reason: string; readonly pauseSeconds: number });

/** The event can be ahead of what Auto Scaling's reads and calls know. Together these pass the refusal gap. */
const RECHECK_SECONDS = [1, REFUSAL_GAP_MS / 1000];

/** What a released instance gets to report its work, when its time has run out. */
const RELEASE_WORK_SECONDS = 10;

/** Decides whether this execution owns a drain of the instance that its input names. */
export async function claim(context: Context, { input, execution }: Task<unknown>): Promise<Claimed> {
  const signal = readSignal(input);
  if (typeof signal === 'string') {
    emit(context, { MalformedEvents: [1, 'Count'] });
    return ignore(context, signal);
  }
  // Read before the heartbeat. The other way round, a drain that ends in between would look like a new one.
  let latest = await context.records.latest(signal.instanceId);
  if (latest?.status === 'open') {
    if (!hasLapsed(latest, Date.now())) return join(context, signal, latest, execution);
    const lapsed = new Drain(context, 'Claim', latest);
    await lapsed.close(ACTION_LAPSED, null, isRetained((await context.groups.membership(signal.instanceId))?.state));
    latest = lapsed.record;
  }
  return start(context, signal, latest, execution);
}

async function join(context: Context, signal: Signal, open: DrainRecord, execution: string): Promise<Claimed> {
  // An earlier try of this very step may have died between its write and its announcement.
  if (open.owner === execution)
    return open.revision === 1 ? started(context, open) : owned(new Drain(context, 'Claim', open));
  if (!signal.takesOver && (await context.executions.isRunning(open.owner))) {
    return ignore(context, `${open.owner} is draining the instance`, signal);
  }
  const taken = await context.records.replace(open, { owner: execution, fence: open.fence + 1, taskToken: undefined });
  if (!taken) throw new Error('the record changed during the takeover');
  const drain = new Drain(context, 'Claim', taken);
  drain.log('Drain taken over', { from: open.owner });
  if (open.taskToken) await drain.attempt(context.executions.wake(open.taskToken, {}));
  return owned(drain);
}

async function start(context: Context, signal: Signal, previous: DrainRecord | undefined, owner: string) {
  const { instanceId } = signal;
  const member = await context.groups.membership(instanceId);
  if (previous && isPastHooks(member?.state)) return ignore(context, 'its drain is over', signal);
  if (!member) return recheck(context, signal, 'it is in no Auto Scaling group');
  const attachment = await context.registry.attachment(member.group);
  if (!attachment) return ignore(context, `its group ${member.group} is not attached to this coordinator`, signal);
  if (!isWaiting(member.state)) return recheck(context, signal, `it is ${member.state}, not waiting on a hook`);

  const now = Date.now();
  const { plan } = attachment;
  const released = isRelease(previous);
  let record = newRecord(
    {
      instanceId,
      number: (previous?.number ?? 0) + 1,
      group: member.group,
      hook: context.hook,
      plan,
      mode: modeFor(plan, member.state, released),
      trigger: signal.trigger,
      owner,
      launchTemplateVersion: member.launchTemplateVersion,
      steps: [{ name: 'Claim', status: 'ok', startedAt: now, endedAt: now }],
      ...(released && releasing(plan, previous!, now)),
      ...(isLeavingPool(member.state) && skipped('Claim', 'the instance left from the warm pool')),
    },
    now,
  );
  try {
    const answer = await context.groups.heartbeat(member.group, instanceId);
    if (answer !== 'accepted') return recheck(context, signal, 'it is not waiting on our hook');
  } catch (error) {
    // Without the permission there will never be proof. An instance that is leaving for good is better drained.
    if (!isDenied(error) || previous || record.mode === 'watch') throw error;
    record = { ...record, ...withProblems(record, [{ step: 'Claim', message: describeError(error) }], now) };
  }
  if (!(await context.records.create(record))) throw new Error('another execution claimed the instance first');
  return started(context, record);
}

async function started(context: Context, record: DrainRecord): Promise<Cursor> {
  const { plan, trigger } = record;
  const drain = new Drain(context, 'Claim', record);
  drain.log('Drain started', { trigger, deadline: new Date(record.deadlineAt).toISOString() });
  emit(context, { DrainsStarted: [1, 'Count'] }, { Workload: plan.name });
  await context.bus.publish([noticeOfStart(record)]).catch((error) => drain.note(describeError(error)));
  return owned(drain);
}

function modeFor(plan: Plan, state: string, released: boolean): Mode {
  if (willReturn(state)) return 'watch';
  return plan.defaultResult === 'retain' && !released ? 'keep' : 'stop';
}

/** The first deadline still holds, if the instance was retained before it came. */
function releasing({ budget }: Plan, { deadlineAt, settleUntil }: DrainRecord, now: number): Change {
  const seconds = Math.min(budget.workSeconds, RELEASE_WORK_SECONDS) + budget.finishSeconds + budget.completeSeconds;
  return { released: true, deadlineAt: Math.max(deadlineAt, now + seconds * 1000), settleUntil };
}

/** DeregisterTargets passes straight on when it has nothing left to do, which keeps the graph a line. */
const owned = ({ record }: Drain) => cursorFor(record, 'DeregisterTargets', 0, Date.now());

function recheck(context: Context, signal: Signal, reason: string): Claimed {
  const pauseSeconds = RECHECK_SECONDS[signal.rechecks];
  if (pauseSeconds === undefined) return ignore(context, reason, signal);
  return { ...signal, next: 'Claim', reason, pauseSeconds, rechecks: signal.rechecks + 1 };
}

function ignore({ logger }: Context, reason: string, signal?: Signal): Claimed {
  logger.info('Ignored', { step: 'Claim', instanceId: signal?.instanceId, reason });
  return { next: 'Ignored', reason };
}
