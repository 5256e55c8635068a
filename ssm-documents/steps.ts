import { type Service, servicesOf, type Step, type Workload } from '../lambdas/core/workload';

/** A step that waits returns after this long, whatever its order says. The same as MAX_SLICE_MS in library/step.sh. */
export const MAX_SLICE_SECONDS = 900;
const MARGIN_SECONDS = 30;
/** The agent silently turns a longer timeout into one hour. */
const MAX_STEP_SECONDS = 172_800;

export interface DocumentStep {
  readonly name: string;
  /** The file in steps/ or launch/ that defines it, in a function of the same name. */
  readonly file: string;
  /** When the agent kills it. Only a backstop: every step keeps its own time. */
  readonly timeoutSeconds: number;
  /** Its part of the budget's `finishSeconds`. */
  readonly reserveSeconds?: number;
}

/** What follows the name of a step of the service at `index`. */
export const suffixOf = (index: number) => (index === 0 ? '' : `_${index + 1}`);

export function stepsOf(workload: Workload): DocumentStep[] {
  const { version, flushLogs, fluentBit, cloudWatchAgent, unmount } = workload;
  return [
    step('Prepare', 'prepare', 0, version, fluentBit),
    ...(workload.cluster ? stepsOfEmptyNode(workload) : stepsOfApps(workload)),
    ...finishing('FlushLogs', 'flush-logs', flushLogs),
    ...finishing('FlushCloudWatchAgent', 'flush-cloud-watch-agent', cloudWatchAgent),
    ...finishing('FlushFluentBit', 'flush-fluent-bit', fluentBit),
    // Last, since a log agent may have files open on the volume.
    ...finishing('Unmount', 'unmount', unmount, MAX_SLICE_SECONDS),
  ];
}

/** The cluster has stopped the work by the time the document runs. */
function stepsOfEmptyNode({ checkpoint, afterStop }: Workload): DocumentStep[] {
  return [...finishing('Checkpoint', 'checkpoint', checkpoint), ...finishing('AfterStop', 'after-stop', afterStop)];
}

function stepsOfApps(workload: Workload): DocumentStep[] {
  const { markDraining, activeWork, consul } = workload;
  return [
    ...optional('EnterMaintenance', 'enter-maintenance', consul),
    step('MarkDraining', 'mark-draining', 0, markDraining),
    step('Settle', 'settle', MAX_SLICE_SECONDS, activeWork),
    ...servicesOf(workload).flatMap((service, index) =>
      stepsOfService(service).map((each) => ({ ...each, name: each.name + suffixOf(index) })),
    ),
    ...finishing('LeaveConsul', 'leave-consul', consul),
  ];
}

function stepsOfService(service: Service): DocumentStep[] {
  const { stopAdmission, activeWork, lastCall, items, checkpoint, stop, afterStop } = service;
  return [
    step('StopAdmission', 'stop-admission', MAX_SLICE_SECONDS, stopAdmission),
    step('WaitForIdle', 'wait-for-idle', MAX_SLICE_SECONDS, stopAdmission, activeWork, lastCall, items),
    ...optional('SafeToStop', 'safe-to-stop', service.safeToStop, MAX_SLICE_SECONDS),
    ...finishing('StepDown', 'step-down', service.stepDown),
    ...finishing('StopWrites', 'stop-writes', service.stopWrites),
    ...finishing('Checkpoint', 'checkpoint', checkpoint),
    ...finishing('ReleaseLock', 'release-lock', service.releaseLock),
    ...finishing('Stop', (service.service ?? service.container) ? 'stop-unit' : 'stop-command', stop),
    ...finishing('AfterStop', 'after-stop', afterStop),
  ];
}

/** The names of a workload's steps, in the order in which they run. */
export function stepNames(workload: Workload): string[] {
  return stepsOf(workload).map(({ name }) => name);
}

export function launchStepsOf({ mount, setUp = [], ready, consul, cluster, fluentBit }: Workload): DocumentStep[] {
  // A cluster starts its own work, and says itself when the node is ready.
  const hasApp = !cluster;
  return [
    step('Prepare', 'prepare', 0),
    ...(hasApp || fluentBit ? [step('Resume', 'resume', MAX_SLICE_SECONDS, consul)] : []),
    ...(mount ? [step('MountVolume', 'mount-volume', 2 * MAX_SLICE_SECONDS)] : []),
    ...setUp.map((each, index) => step(`SetUp${suffixOf(index)}`, 'set-up', 0, each)),
    ...(hasApp ? [step('Start', 'start', MAX_SLICE_SECONDS)] : []),
    ...(hasApp || ready.action ? [step('WaitForReady', 'wait-for-ready', MAX_SLICE_SECONDS, ready)] : []),
    ...optional('JoinConsul', 'join-consul', consul, MAX_SLICE_SECONDS),
  ];
}

export function launchStepNames(workload: Workload): string[] {
  return launchStepsOf(workload).map(({ name }) => name);
}

function finishing(name: string, file: string, settings: Step | undefined, waitSeconds = 0): DocumentStep[] {
  return optional(name, file, settings, waitSeconds).map((each) => ({
    ...each,
    reserveSeconds: settings?.timeoutSeconds,
  }));
}

function optional(name: string, file: string, settings: Step | undefined, waitSeconds = 0): DocumentStep[] {
  return settings ? [step(name, file, waitSeconds, settings)] : [];
}

function step(name: string, file: string, waitSeconds: number, ...actions: (Step | undefined)[]): DocumentStep {
  // Twice, because a command may wait out another's turn before it takes its own.
  const seconds = actions.reduce((sum, each) => sum + 2 * (each?.timeoutSeconds ?? 0), waitSeconds + MARGIN_SECONDS);
  return { name, file, timeoutSeconds: Math.min(Math.ceil(seconds), MAX_STEP_SECONDS) };
}
