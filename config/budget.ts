import type { Budget } from '../lambdas/core/workload';
import { type StepKey, stepKeysOf } from '../ssm-documents/steps';
import { spellDuration } from '../lambdas/core/duration';
import type { Problem } from './problems';

/** An hour short of the 48 for which Auto Scaling will hold an instance. */
export const MAX_DEADLINE_SECONDS = 47 * 3600;

/** The least time that a budget must leave, once traffic has settled, to see the app idle. */
const MIN_WAIT_SECONDS = 5;

const WORK_STEPS = stepKeysOf({ phase: 'work' });
export const FINISH_STEPS = stepKeysOf({ phase: 'finish' });

export interface TimedStep {
  readonly name: StepKey;
  /** Where it is written, such as `stop` or `services.1.stop`. */
  readonly key: string;
  readonly writtenSeconds?: number;
  readonly defaultSeconds: number;
}

export interface Timing {
  readonly deadlineSeconds: number;
  readonly settleSeconds?: number;
  readonly steps: readonly TimedStep[];
  readonly volume?: { readonly timeout?: number };
}

/** By each step's key. */
type Timeouts = Record<string, number>;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const among = (names: readonly StepKey[], { steps }: Timing) => steps.filter(({ name }) => names.includes(name));

/** Written timeouts stay. The defaults shrink in proportion until they fit `shareSeconds`. */
function fitTimeouts(steps: readonly TimedStep[], shareSeconds: number): Timeouts {
  const wantedSeconds = sum(steps.map((step) => (step.writtenSeconds === undefined ? step.defaultSeconds : 0)));
  const scaled = (seconds: number) =>
    Math.max(1, Math.floor((seconds * Math.min(shareSeconds, wantedSeconds)) / wantedSeconds));
  return Object.fromEntries(steps.map((step) => [step.key, step.writtenSeconds ?? scaled(step.defaultSeconds)]));
}

const RELEASE_SECONDS = 60;
const MAX_REGISTER_SECONDS = 300;
const completeSecondsOf = (deadlineSeconds: number) => Math.min(15, Math.max(4, Math.round(deadlineSeconds / 10)));

/** Its `releaseSeconds` are for load balancers to see the instance healthy, once the document has ended. */
export function planLaunchBudget(deadlineSeconds: number): Budget {
  const completeSeconds = completeSecondsOf(deadlineSeconds);
  const finishSeconds = Math.ceil(completeSeconds / 3);
  const releaseSeconds = Math.min(MAX_REGISTER_SECONDS, Math.floor(deadlineSeconds / 3));
  const workSeconds = deadlineSeconds - finishSeconds - releaseSeconds - completeSeconds;
  return { workSeconds, finishSeconds, releaseSeconds, completeSeconds };
}

/** Reserves time backwards from the deadline. What remains for work may be too little: see `budgetProblems`. */
export function planBudget(timing: Timing): { budget: Budget; timeouts: Timeouts } {
  const { deadlineSeconds, volume } = timing;
  const completeSeconds = completeSecondsOf(deadlineSeconds);
  const releaseSeconds = volume ? (volume.timeout ?? Math.min(RELEASE_SECONDS, Math.floor(deadlineSeconds / 6))) : 0;
  const finish = fitTimeouts(among(FINISH_STEPS, timing), deadlineSeconds / 3);
  const finishSeconds = sum(Object.values(finish));
  const workSeconds = deadlineSeconds - finishSeconds - releaseSeconds - completeSeconds;
  const work = fitTimeouts(among(WORK_STEPS, timing), workSeconds / 2);
  const budget = { workSeconds, finishSeconds, ...(volume && { releaseSeconds }), completeSeconds };
  return { budget, timeouts: { ...work, ...finish } };
}

export function holdsSettle(budget: Budget, settleSeconds: number): boolean {
  return budget.workSeconds >= settleSeconds + MIN_WAIT_SECONDS;
}

function shortestDeadlineSeconds(timing: Timing): number | undefined {
  const settleSeconds = timing.settleSeconds ?? 0;
  const writtenSeconds = settleSeconds + sum(among(FINISH_STEPS, timing).map((step) => step.writtenSeconds ?? 0));
  for (let seconds = Math.max(timing.deadlineSeconds, writtenSeconds); seconds <= MAX_DEADLINE_SECONDS; seconds++) {
    if (holdsSettle(planBudget({ ...timing, deadlineSeconds: seconds }).budget, settleSeconds)) return seconds;
  }
  return undefined;
}

export function budgetProblems(timing: Timing): Problem[] {
  const { budget, timeouts } = planBudget(timing);
  if (holdsSettle(budget, timing.settleSeconds ?? 0)) return [];

  const finish = among(FINISH_STEPS, timing);
  const parts = Object.entries({
    settle: timing.settleSeconds,
    'waiting for work': MIN_WAIT_SECONDS,
    ...Object.fromEntries(finish.map(({ key }) => [key, timeouts[key]])),
    volume: budget.releaseSeconds,
    completion: budget.completeSeconds,
  }).flatMap(([name, seconds]) => (seconds ? [`${name} ${spellDuration(seconds)}`] : []));
  const written = finish.filter((step) => step.writtenSeconds).map(({ key }) => `${key}.timeout`);
  if (timing.volume?.timeout) written.push('volume.timeout');
  const shorten = [...(timing.settleSeconds ? ['settle'] : []), ...written].join(' or ') || 'the list of steps';
  const enoughSeconds = shortestDeadlineSeconds(timing);
  return [
    {
      path: ['deadline'],
      message: `is too short for ${parts.join(' + ')}`,
      found: spellDuration(timing.deadlineSeconds),
      fix: enoughSeconds
        ? `Raise deadline to ${spellDuration(enoughSeconds)}, or shorten ${shorten}.`
        : `Shorten ${shorten}.`,
    },
  ];
}
