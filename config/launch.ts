/** A workload's launch with its defaults filled in, and what is wrong with it. */
import { type LaunchPolicy, servicesOf, type Workload } from '../lambdas/core/workload';
import { planLaunchBudget } from './budget';
import { launchesOnInstance } from './cluster';
import { planHeartbeats } from './heartbeats';
import type { Problem } from './problems';
import type { Settings } from './schema';
import { resolveStep, stepProblems } from './steps';
import { withoutUndefined } from './values';

const DEADLINE_SECONDS = 15 * 60;
const UNDO_DEADLINE_SECONDS = 10 * 60;
const SET_UP_SECONDS = 5 * 60;
const READY_SECONDS = 5;
/** A launch may wait for days for a volume whose owner is retained. */
const VOLUME_HEARTBEAT_TIMEOUT_SECONDS = 30 * 60;
const VOLUME_HEARTBEATS = 1000;

function policyOf(settings: Settings, port?: number): LaunchPolicy {
  const { launch, volume } = settings;
  const always = Boolean(launch ?? volume);
  const deadlineSeconds = launch?.deadline ?? (always ? DEADLINE_SECONDS : UNDO_DEADLINE_SECONDS);
  const heartbeats = planHeartbeats(deadlineSeconds, {});
  return withoutUndefined({
    always,
    onInstance: launchesOnInstance(settings),
    port,
    ...heartbeats,
    ...(volume && {
      heartbeatTimeoutSeconds: Math.max(heartbeats.heartbeatTimeoutSeconds, VOLUME_HEARTBEAT_TIMEOUT_SECONDS),
      maxHeartbeats: VOLUME_HEARTBEATS,
    }),
    budget: planLaunchBudget(deadlineSeconds),
    defaultResult: launch?.defaultResult ?? (always ? 'abandon' : 'continue'),
  });
}

export function resolveLaunch(settings: Settings, port?: number): Pick<Workload, 'launch' | 'setUp' | 'ready'> {
  const { setUp, ready } = settings.launch ?? {};
  return {
    launch: policyOf(settings, port),
    setUp: setUp && [setUp].flat().map((step) => resolveStep(step.timeout ?? SET_UP_SECONDS, step)),
    ready: resolveStep(ready?.timeout ?? READY_SECONDS, ready),
  };
}

export function launchProblems({ launch = {}, volume }: Settings, workload: Workload): Problem[] {
  const { setUp = [], ready } = launch;
  const problems = [setUp]
    .flat()
    .flatMap((step, index) => stepProblems(['launch', 'setUp', ...(Array.isArray(setUp) ? [index] : [])], step));
  const refuse = (key: string, message: string, fix: string) => problems.push({ path: ['launch', key], message, fix });
  if (ready) problems.push(...stepProblems(['launch', 'ready'], ready));
  if (ready?.get && !(ready.port ?? ready.socket ?? workload.port)) {
    refuse('ready', 'has no port for its request', 'Add port, to the step or to the app.');
  }
  const showsNothing = servicesOf(workload).every(({ service, container, port }) => !(service ?? container ?? port));
  if (workload.launch.always && showsNothing && !workload.ready.action && !workload.cluster) {
    refuse('ready', 'is needed by an app with no unit, container or port', 'Add ready: { run: COMMAND }.');
  }
  if (volume && launch.defaultResult === 'continue') {
    refuse('defaultResult', 'would let an instance serve without its volume', 'Write abandon, or remove it.');
  }
  return problems;
}
