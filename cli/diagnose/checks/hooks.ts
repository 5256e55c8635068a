/** The group, its hooks and their heartbeats. */
import { isAboutToWait, isWaiting, transitionsAt } from '../../../lambdas/core/lifecycle';
import { launchHookOf } from '../../../lambdas/core/names';
import { heartbeatDueAt, heartbeatsAllowed, hookExpiresAt } from '../../../lambdas/core/schedule';
import { inService, unitsOf } from '../../../lambdas/reconcile/replacement-rules';
import { ourCommand } from '../../account/command-line';
import { clockTime, roughly } from '../../account/progress';
import type { Evidence } from '../evidence';
import { activityLine, doctor, onGroup, onInstance, type Diagnosis } from './common';

/** Other people's hooks that can hold an instance in its present state. */
export function otherHooks({ group, hook, state }: Evidence) {
  const endings = transitionsAt(state).map((transition) => (transition === 'launch' ? 'LAUNCHING' : 'TERMINATING'));
  return (group?.hooks ?? []).filter(
    ({ name, transition }) =>
      name !== hook && name !== launchHookOf(hook) && endings.some((ending) => String(transition).endsWith(ending)),
  );
}

export const hookMissing: Diagnosis = (evidence) => {
  const { group, hook, record, state, options } = evidence;
  if (!group || !state || (record && record.status !== 'open') || group.hooks.some(({ name }) => name === hook))
    return undefined;
  return {
    cause: `The group ${group.name} lacks this coordinator's lifecycle hook, so its instances are terminated without a drain.`,
    evidence: [`Its hooks: ${group.hooks.map(({ name }) => name).join(', ') || 'none'}`],
    advice: group.isAttached
      ? "The reconciler puts the hook back within minutes. If it does not, read the reconciler's log."
      : 'The group needs a tag that names a deployed workload.',
    next: group.isAttached ? doctor(evidence) : ourCommand(options, 'attach', group.name),
  };
};

export const otherHook: Diagnosis = (evidence) => {
  const { record, state, group, hook } = evidence;
  const others = otherHooks(evidence);
  const isOursDone = record
    ? record.status !== 'open'
    : state === 'Pending:Wait' || !group?.hooks.some(({ name }) => name === hook);
  if (!isWaiting(state) || !isOursDone || others.length === 0) return undefined;
  return {
    cause: `The instance waits on another hook: ${others.map(({ name }) => name).join(' or ')}.`,
    evidence: [
      `It is ${state}, and ${record ? `the coordinator's lifecycle action ended with ${record.result ?? 'no result'}` : 'has no open record'}`,
      ...others.map(
        ({ name, timeoutSeconds, defaultResult }) =>
          `${name} gives ${String(defaultResult)} after ${roughly(Number(timeoutSeconds) * 1000)} without a heartbeat`,
      ),
    ],
    advice:
      "That hook is not this coordinator's. The tool that owns it must complete its lifecycle action, or the hook times out.",
    next: onGroup(evidence, 'describe-lifecycle-hooks'),
  };
};

export const heartbeatsStopped: Diagnosis = (evidence) => {
  const { record, now } = evidence;
  if (record?.status !== 'open' || record.hookState.is === 'expected') return undefined;
  const { heartbeats, lastHeartbeatAt, plan } = record;
  const expiresAt = hookExpiresAt(record);
  const areUsedUp = heartbeatDueAt(record) === Infinity;
  const isOverdue = now > expiresAt - plan.heartbeatTimeoutSeconds * 250;
  if (areUsedUp ? expiresAt >= record.deadlineAt : !isOverdue) return undefined;
  return {
    cause: `${areUsedUp ? 'The heartbeats are used up' : 'A heartbeat is overdue'}, so the hook's time runs out at ${clockTime(expiresAt)}.`,
    evidence: [
      `${heartbeats} of ${heartbeatsAllowed(record)} were sent`,
      `The hook was last extended ${roughly(now - lastHeartbeatAt)} ago`,
    ],
    keys: areUsedUp ? ['maxHeartbeats', 'heartbeatTimeout'] : [],
    advice: areUsedUp
      ? 'Raise maxHeartbeats or heartbeatTimeout.'
      : 'Replay now: a new execution sends a heartbeat at once.',
    next: onInstance(evidence, areUsedUp ? 'show' : 'replay'),
  };
};

export const actionEnded: Diagnosis = (evidence) => {
  const { record } = evidence;
  if (record?.outcome !== 'gone' || record.cause?.code !== 'action-lapsed') return undefined;
  const expired = hookExpiresAt(record) <= (record.endedAt ?? 0);
  const wereUsedUp = expired && record.heartbeats >= heartbeatsAllowed(record);
  return {
    cause: expired
      ? 'The hook timed out before the work was over.'
      : 'Something else ended the lifecycle action before the work was over.',
    evidence: [
      record.cause.message,
      `${record.heartbeats} of ${heartbeatsAllowed(record)} heartbeats were sent, and the hook held until ${clockTime(hookExpiresAt(record))}`,
      activityLine(evidence),
    ],
    keys: wereUsedUp ? ['maxHeartbeats', 'heartbeatTimeout'] : [],
    advice: expired
      ? wereUsedUp
        ? 'Raise maxHeartbeats or heartbeatTimeout.'
        : "The heartbeats stopped. Look for an outage or a denied call in the coordinator's logs. A longer heartbeatTimeout survives a longer outage."
      : 'Look for an ABANDON from another hook, a call to CompleteLifecycleAction by a person or a tool, or the deletion of the hook or the group.',
    next: doctor(evidence),
  };
};

export const balancerDelay: Diagnosis = (evidence) => {
  const { state = '', record, activity, now, group } = evidence;
  if (!isAboutToWait(state) || record?.status === 'open') return undefined;
  return {
    harmless: true,
    cause:
      'Auto Scaling is waiting out the deregistration delay of the attached load balancers. The drain begins after that delay.',
    evidence: [
      `It is ${state}${activity ? `, since ${roughly(now - Number(activity.StartTime))} ago` : ''}`,
      activityLine(evidence),
      ...(group?.targetGroups ?? []),
    ],
    advice: 'The drain waits for running work itself, so the delay can usually be shorter.',
    next: doctor(evidence),
  };
};

export const scaleInHeldUp: Diagnosis = (evidence) => {
  const { group, state, instanceId, options } = evidence;
  if (!group || state !== 'InService') return undefined;
  const serving = inService(group);
  const units = unitsOf(serving);
  const size = `The capacity in service is ${units}, and the desired capacity is ${group.desired}`;
  const surplus = serving.filter(({ weight }) => units - weight >= group.desired);
  if (group.isPaused) {
    return {
      harmless: surplus.length === 0,
      cause: `The group ${group.name} is paused, so it terminates no instance.`,
      evidence: ['Its Terminate process is suspended', size],
      keys: ['breaker'],
      advice:
        "A person paused the group, or the workload's breaker did after repeated unclean drains. Resume it once the cause is fixed.",
      next: ourCommand(options, 'resume', group.name),
    };
  }
  if (!surplus.some((one) => one.instanceId === instanceId && one.isProtected)) return undefined;
  return {
    cause: 'The group is above its desired capacity, and the instance is protected from scale-in.',
    evidence: [size],
    advice: 'Remove the protection, or drain the instance yourself.',
    next: ourCommand(options, 'drain', instanceId, '--decrement'),
  };
};
