/** What one step does, and what is wrong with it. */
import type { Action, Probe } from '../lambdas/core/workload';
import type { StepKey } from '../ssm-documents/steps';
import { keysAt } from './keys-at';
import type { Path, Problem } from './problems';
import type { StepSettings } from './step-keys';
import { withoutUndefined } from './values';

const ACTIONS = ['get', 'post', 'run', 'signal'] as const;
const REQUEST_OPTIONS = ['port', 'socket', 'https', 'headerFiles'] as const;
const RUN_OPTIONS = ['user', 'exitCodes'] as const;

/** Steps that mean something without an action. */
export const STEPS_ALWAYS_RUN: readonly StepKey[] = ['markDraining', 'stopAdmission', 'activeWork', 'stop'];

export function actionOf(step: StepSettings = {}): Action | undefined {
  const { get, post, run, signal, port, socket, https, headerFiles, user, exitCodes } = step;
  const path = get ?? post;
  if (path) return withoutUndefined<Action>({ kind: get ? 'get' : 'post', path, port, socket, https, headerFiles });
  if (run) return withoutUndefined<Action>({ kind: 'run', command: run, user, exitCodes });
  return signal ? { kind: 'signal', signal } : undefined;
}

export function resolveStep(timeoutSeconds: number, step: StepSettings = {}): Probe {
  return withoutUndefined({ timeoutSeconds, action: actionOf(step), field: step.field, metric: step.metric });
}

export function stepProblems(path: Path, step: StepSettings): Problem[] {
  const problems: Problem[] = [];
  const refuse = (message: string, fix: string, found?: string) => problems.push({ path, message, found, fix });
  const written = (keys: readonly (keyof StepSettings)[]) => keys.filter((key) => step[key] !== undefined);
  const actions = written(ACTIONS);
  const choices = ACTIONS.filter((key) => keysAt(path).includes(key)).join(' or ');
  if (actions.length > 1) {
    refuse(
      'has more than one action',
      'Keep one. To do several things, put them in one run command.',
      actions.join(' and '),
    );
  }
  if (actions.length === 0 && !STEPS_ALWAYS_RUN.some((name) => name === path.at(-1))) {
    refuse('has nothing to do', `Add ${choices}, or remove the step.`);
  } else if (actions.length === 0 && (step.field ?? step.metric ?? step.progress)) {
    refuse('has no answer to read', `Add ${choices}.`);
  }
  if (step.field && step.metric) refuse('reads its answer in two ways', 'Keep one.', 'field and metric');
  if (step.port && step.socket) refuse('has two addresses', 'Keep one.', 'port and socket');
  for (const key of step.get || step.post ? [] : written(REQUEST_OPTIONS)) {
    refuse(`has ${key}, but makes no request`, `Add get or post, or remove ${key}.`);
  }
  for (const key of step.run ? [] : written(RUN_OPTIONS)) {
    refuse(`has ${key}, but runs no command`, `Add run, or remove ${key}.`);
  }
  return problems;
}
