import type { Budget } from '../workload';
import { spellDuration } from './duration';
import type { StepName } from './presets/preset';
import type { Problem } from './problems';

/** An hour short of the 48 for which Auto Scaling will hold an instance. */
export const MAX_DEADLINE_SECONDS = 47 * 3600;

/** The least time that a budget must leave, once traffic has settled, to see the app idle. */
export const MIN_WAIT_SECONDS = 5;

export const WORK_STEPS = ['version', 'markDraining', 'stopAdmission', 'activeWork'] as const;
export const FINISH_STEPS = ['checkpoint', 'stop', 'flushLogs'] as const;
export const STEPS = [...WORK_STEPS, ...FINISH_STEPS] as const;

export interface Timing {
  readonly deadlineSeconds: number;
  readonly settleSeconds?: number;
  /** The steps that the workload has, each with the timeout that was written for it, if any. */
  readonly steps: Partial<Record<StepName, { readonly timeout?: number }>>;
  readonly defaultSeconds: Readonly<Record<StepName, number>>;
}

type Timeouts = Partial<Record<StepName, number>>;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** Written timeouts stay. The defaults among `names` shrink in proportion until they fit `shareSeconds`. */
function fitTimeouts(names: readonly StepName[], { steps, defaultSeconds }: Timing, shareSeconds: number): Timeouts {
  const present = names.filter((name) => steps[name]);
  const wantedSeconds = sum(present.map((name) => (steps[name]?.timeout === undefined ? defaultSeconds[name] : 0)));
  const scaled = (seconds: number) =>
    Math.max(1, Math.floor((seconds * Math.min(shareSeconds, wantedSeconds)) / wantedSeconds));
  return Object.fromEntries(present.map((name) => [name, steps[name]?.timeout ?? scaled(defaultSeconds[name])]));
}

/** Reserves time backwards from the deadline. What remains for work may be too little: see `budgetProblems`. */
export function planBudget(timing: Timing): { budget: Budget; timeouts: Timeouts } {
  const { deadlineSeconds } = timing;
  const completeSeconds = Math.min(15, Math.max(4, Math.round(deadlineSeconds / 10)));
  const finish = fitTimeouts(FINISH_STEPS, timing, deadlineSeconds / 3);
  const finishSeconds = sum(Object.values(finish));
  const workSeconds = deadlineSeconds - finishSeconds - completeSeconds;
  const work = fitTimeouts(WORK_STEPS, timing, workSeconds / 2);
  return { budget: { workSeconds, finishSeconds, completeSeconds }, timeouts: { ...work, ...finish } };
}

export function holdsSettle(budget: Budget, settleSeconds: number): boolean {
  return budget.workSeconds >= settleSeconds + MIN_WAIT_SECONDS;
}

function shortestDeadlineSeconds(timing: Timing): number | undefined {
  const settleSeconds = timing.settleSeconds ?? 0;
  const writtenSeconds = settleSeconds + sum(FINISH_STEPS.map((name) => timing.steps[name]?.timeout ?? 0));
  for (let seconds = Math.max(timing.deadlineSeconds, writtenSeconds); seconds <= MAX_DEADLINE_SECONDS; seconds++) {
    if (holdsSettle(planBudget({ ...timing, deadlineSeconds: seconds }).budget, settleSeconds)) return seconds;
  }
  return undefined;
}

export function budgetProblems(timing: Timing): Problem[] {
  const { budget, timeouts } = planBudget(timing);
  if (holdsSettle(budget, timing.settleSeconds ?? 0)) return [];

  const parts = Object.entries({
    settle: timing.settleSeconds,
    'waiting for work': MIN_WAIT_SECONDS,
    ...Object.fromEntries(FINISH_STEPS.map((name) => [name, timeouts[name]])),
    completion: budget.completeSeconds,
  }).flatMap(([name, seconds]) => (seconds ? [`${name} ${spellDuration(seconds)}`] : []));
  const written = FINISH_STEPS.filter((name) => timing.steps[name]?.timeout).map((name) => `${name}.timeout`);
  const shorten = [...(timing.settleSeconds ? ['settle'] : []), ...written].join(' or ');
  const enoughSeconds = shortestDeadlineSeconds(timing);
  return [
    {
      path: ['deadline'],
      message: `cannot hold ${parts.join(' + ')}`,
      found: spellDuration(timing.deadlineSeconds),
      fix: enoughSeconds
        ? `Raise deadline to ${spellDuration(enoughSeconds)}, or shorten ${shorten}.`
        : `Shorten ${shorten}.`,
    },
  ];
}
