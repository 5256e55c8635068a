/** What a workload's steps do, and what they need of its other keys. */
import type { Action } from '../workload';
import { STEPS } from './budget';
import type { StepName } from './presets/preset';
import type { Problem } from './problems';
import { type Settings, type StepSettings, workloadSchema } from './schema';

const ACTIONS = ['get', 'post', 'run', 'signal'] as const;

/** Steps that exist only where they are written, having nothing to do by default. */
export const OPTIONAL_STEPS: readonly StepName[] = ['version', 'checkpoint', 'flushLogs'];

export function actionOf({ get, post, run, signal }: StepSettings): Action | undefined {
  if (get) return { kind: 'get', path: get };
  if (post) return { kind: 'post', path: post };
  if (run) return { kind: 'run', command: run };
  return signal ? { kind: 'signal', signal } : undefined;
}

function problemsOfStep(name: StepName, step: StepSettings): Problem[] {
  const problems: Problem[] = [];
  const path = [name];
  const actions = ACTIONS.filter((key) => step[key]);
  const choices = ACTIONS.filter((key) => key in workloadSchema.shape[name].unwrap().shape).join(' or ');
  if (actions.length > 1) {
    problems.push({
      path,
      message: 'has more than one action',
      found: actions.join(' and '),
      fix: 'Keep one: a run can do several things.',
    });
  }
  if (actions.length === 0 && OPTIONAL_STEPS.includes(name)) {
    problems.push({ path, message: 'has nothing to do', fix: `Add ${choices}, or remove the step.` });
  } else if (actions.length === 0 && (step.field ?? step.metric)) {
    problems.push({ path, message: 'has no answer to read', fix: `Add ${choices}.` });
  }
  if (step.field && step.metric) {
    problems.push({ path, message: 'reads its answer in two ways', found: 'field and metric', fix: 'Keep one.' });
  }
  return problems;
}

/** `unread` holds the keys that were written wrongly, of which nothing more can be said. */
export function stepProblems(settings: Settings, unread: ReadonlySet<string>): Problem[] {
  const steps = STEPS.filter((name) => !unread.has(name)).map((name) => {
    const step: StepSettings | undefined = settings[name];
    return { name, step, kind: step && actionOf(step)?.kind };
  });
  const problems = steps.flatMap(({ name, step }) => (step ? problemsOfStep(name, step) : []));
  const requireKey = (key: 'port' | 'service', users: typeof steps, fix: string) => {
    if (settings[key] !== undefined || unread.has(key) || users.length === 0) return;
    problems.push({
      path: [key],
      message: `is missing, and needed by ${users.map(({ name }) => name).join(' and ')}`,
      fix,
    });
  };
  requireKey(
    'service',
    steps.filter(({ name, kind }) => kind === 'signal' || (name === 'stop' && kind !== 'run')),
    "Add the app's systemd unit, as in service: api. An app without one needs stop: { run: COMMAND }, and takes no signal.",
  );
  requireKey(
    'port',
    steps.filter(({ name, kind }) => kind === 'get' || kind === 'post' || (name === 'activeWork' && !kind)),
    'Add the port on which the app listens, as in port: 8080.',
  );
  return problems;
}
