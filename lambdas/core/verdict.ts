/** From evidence to an outcome, and from an outcome to what Auto Scaling is told. */
import type { DrainRecord, Result, Verdict } from './record';

const unclean = (outcome: Verdict['outcome'], step: string, message: string): Verdict => ({
  outcome,
  cause: { step, message },
});

export const gone = (step: string, message: string) => unclean('gone', step, message);
export const failed = (step: string, message: string) => unclean('failed', step, message);
export const skipped = (step: string, message: string) => unclean('skipped', step, message);

export const ACTION_LAPSED = gone('RecordHeartbeat', 'the lifecycle action ended before the drain did');

function trafficNeverClosed(record: DrainRecord): Verdict | undefined {
  if (record.settleUntil !== undefined) return undefined;
  const problem = record.problems.findLast(({ step }) => step === 'DeregisterTargets');
  return failed('DeregisterTargets', problem?.message ?? 'time ran out before traffic could be closed');
}

function firstBadStep(record: DrainRecord): Verdict | undefined {
  const bad = record.steps.find(({ status }) => status === 'failed' || status === 'expired');
  return bad && unclean(bad.status === 'failed' ? 'failed' : 'deadline', bad.name, bad.detail ?? bad.status);
}

/** The instance has run its last step. */
export function verdictOfFinished(record: DrainRecord): Verdict {
  // A workload's later services have steps such as WaitForIdle_2, which count as the first one's do.
  const kinds = record.mode === 'watch' ? ['WaitForIdle'] : ['WaitForIdle', 'Stop'];
  const needed = [
    ...kinds,
    ...record.steps.map(({ name }) => name).filter((name) => kinds.includes(name.replace(/_\d+$/, ''))),
  ];
  const unproved = needed.find((name) => !record.steps.some((step) => step.name === name && step.status === 'ok'));
  const fault = trafficNeverClosed(record) ?? firstBadStep(record);
  if (fault) return fault;
  if (unproved) return failed(unproved, 'the instance reported no result for this step');
  return record.mode === 'watch'
    ? skipped('Stop', 'the instance will serve again, so its idle app was left running')
    : { outcome: 'drained' };
}

/** Time is up, and the instance has not said that it finished. */
export function verdictOfSilence(record: DrainRecord): Verdict {
  const problem = record.problems.at(-1);
  return (
    trafficNeverClosed(record) ??
    failed(problem?.step ?? 'RunDrain', `nothing was proved by the deadline${problem ? `: ${problem.message}` : ''}`)
  );
}

function isFault({ outcome, mode, released }: DrainRecord): boolean {
  return (outcome === 'deadline' || outcome === 'failed') && mode !== 'watch' && !released;
}

export const mustRetain = (record: DrainRecord) => isFault(record) && record.plan.defaultResult === 'retain';

export const resultFor = (record: DrainRecord): Result =>
  isFault(record) && record.plan.defaultResult !== 'continue' ? 'ABANDON' : 'CONTINUE';

/** A terminate hook fires again after its decision only when a person ends an instance that was retained. */
export const isRelease = (previous?: DrainRecord) =>
  previous !== undefined && (previous.status === 'retained' || (!!previous.result && previous.mode !== 'watch'));
