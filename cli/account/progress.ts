/** Where a record stands, in the words that the commands share. */
import { type LifecycleRecord, settleEndOf } from '../../lambdas/core/record';
import { mustRetain } from '../../lambdas/core/verdict';
import { entryOf } from '../../lambdas/workflow/stage';
import { dueStage } from '../../lambdas/workflow/stages';
import { formatDuration } from '../output';

export const kindOf = ({ mode }: Pick<LifecycleRecord, 'mode'>) => (mode === 'launch' ? 'launch' : 'drain');

/** It should be retained, but its group would not do that, so heartbeats keep it. */
export const isHeld = (record: LifecycleRecord) =>
  record.status === 'open' && mustRetain(record) && record.problems.some(({ code }) => code === 'held');

/** The step that had not ended at the last report. Its detail says what it waits for. */
export const waitingStepOf = ({ status, outcome, steps }: LifecycleRecord) =>
  status === 'open' && !outcome ? steps.findLast((step) => step.status === 'waiting') : undefined;

export function currentStep(record: LifecycleRecord, now: number): string {
  const next = entryOf(dueStage(record, now));
  if (next !== 'RunDrain' && next !== 'RunLaunch') return next;
  if (next === 'RunDrain' && now < (settleEndOf(record) ?? 0)) return 'Settle';
  const waiting = record.steps.findLast(({ status }) => status === 'waiting')?.name;
  return waiting === undefined || waiting === 'Settle' ? next : waiting;
}

/** To the second, for times that are read against a clock. */
export const roughly = (milliseconds: number) => formatDuration(Math.round(milliseconds / 1000) * 1000);

export const clockTime = (at: number) => `${new Date(at).toISOString().slice(0, 19).replace('T', ' ')} UTC`;

/** A command's samples reach the record only when its poll window ends, so a count always comes with its age. */
export function lastCount({ samples }: LifecycleRecord, now: number): string {
  const last = samples.at(-1);
  return last ? `${last[1] ?? 'unknown'}, ${roughly(Math.max(0, now - last[0]))} ago` : 'not reported yet';
}

export function statusPhrase(record: LifecycleRecord, now: number): string {
  const { status, outcome, result, cause, startedAt, endedAt = now, deadlineAt } = record;
  const why = cause ? ` (${cause.step}: ${cause.message})` : '';
  if (isHeld(record)) return `has the outcome ${outcome}${why}, and the instance is held`;
  if (status === 'open') {
    const left = roughly(Math.abs(deadlineAt - now));
    return `is at ${currentStep(record, now)}, ${left} ${now > deadlineAt ? 'past' : 'before'} its deadline`;
  }
  const retained = status === 'retained' ? ', and the instance is retained' : '';
  return `ended as ${outcome}${why} after ${formatDuration(endedAt - startedAt)}, with ${result ?? 'no result'}${retained}`;
}

export const headline = (record: LifecycleRecord, now: number) =>
  `The ${kindOf(record)} of ${record.instanceId} in ${record.group} ${statusPhrase(record, now)}.`;
