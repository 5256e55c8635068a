import type { Probe, Workload } from '../workload';
import { budgetProblems, FINISH_STEPS, planBudget, STEPS, type Timing } from './budget';
import { heartbeatProblems, planHeartbeats } from './heartbeats';
import { PRESETS } from './presets';
import type { StepName } from './presets/preset';
import type { Problem } from './problems';
import type { StepSettings } from './schema';
import { readSettings } from './settings';
import { actionOf, OPTIONAL_STEPS, stepProblems } from './steps';

function withoutUndefined<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as Value;
}

function resolveStep(timeoutSeconds: number, written: StepSettings = {}): Probe {
  return withoutUndefined({ timeoutSeconds, action: actionOf(written), field: written.field, metric: written.metric });
}

/** Fills in one workload's defaults. The workload is sound only if there are no problems. */
export function resolveWorkload(
  name: string,
  input: Record<string, unknown>,
): { workload: Workload; problems: Problem[] } {
  const { settings, unread, problems } = readSettings(input);
  const preset = settings.preset ?? 'http';
  const deadlineSeconds = settings.deadline ?? PRESETS[preset].deadlineSeconds;
  const present = STEPS.filter((step) => settings[step] ?? !OPTIONAL_STEPS.includes(step));
  const timing: Timing = {
    deadlineSeconds,
    settleSeconds: settings.settle,
    steps: Object.fromEntries(present.map((step) => [step, settings[step] ?? {}])),
    defaultSeconds: PRESETS[preset].timeoutSeconds,
  };
  const { budget, timeouts } = planBudget(timing);
  const heartbeats = planHeartbeats(deadlineSeconds, settings);

  // A rule that rests on a key that could not be read would report a default that nobody wrote.
  const read = (...keys: string[]) => keys.every((key) => !unread.has(key));
  if (read('preset')) problems.push(...stepProblems(settings, unread));
  if (read('deadline', 'settle', ...FINISH_STEPS)) problems.push(...budgetProblems(timing));
  if (read('deadline', 'heartbeatTimeout')) problems.push(...heartbeatProblems(heartbeats));

  const steps = Object.entries(timeouts).map(([step, seconds]) => [
    step,
    resolveStep(seconds, settings[step as StepName]),
  ]);
  const workload = withoutUndefined({
    name,
    preset,
    service: settings.service,
    port: settings.port,
    ...heartbeats,
    budget,
    defaultResult: settings.defaultResult ?? 'continue',
    settleSeconds: settings.settle,
    targetGroups: [...new Set(settings.targetGroups)],
    classicLoadBalancers: [...new Set(settings.classicLoadBalancers)],
    cloudMapServices: [...new Set(settings.cloudMapServices)],
    versionTag: settings.versionTag ?? 'Version',
    ...(Object.fromEntries(steps) as Pick<Workload, StepName>),
  });
  return { workload, problems };
}
