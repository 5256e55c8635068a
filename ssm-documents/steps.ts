import { type Service, servicesOf, type Step, type Workload } from '../lambdas/core/workload';

/** A step that waits returns after this long, whatever its order says. The same as MAX_SLICE_MS in library/step.sh. */
export const MAX_SLICE_SECONDS = 900;
const MARGIN_SECONDS = 30;
/** The agent silently turns a longer timeout into one hour. */
const MAX_STEP_SECONDS = 172_800;

export interface DocumentStep {
  readonly name: string;
  /** The file in steps/ that defines it, in a function of the same name. */
  readonly file: string;
  /** When the agent kills it. Only a backstop: every step keeps its own time. */
  readonly timeoutSeconds: number;
}

/** What follows the name of a step of the service at `index`. */
export const suffixOf = (index: number) => (index === 0 ? '' : `_${index + 1}`);

export function stepsOf(workload: Workload): DocumentStep[] {
  const { version, markDraining, activeWork, consul, flushLogs, fluentBit, cloudWatchAgent } = workload;
  return [
    step('Prepare', 'prepare', 0, version, fluentBit),
    ...optional('EnterMaintenance', 'enter-maintenance', consul),
    step('MarkDraining', 'mark-draining', 0, markDraining),
    step('Settle', 'settle', MAX_SLICE_SECONDS, activeWork),
    ...servicesOf(workload).flatMap((service, index) =>
      stepsOfService(service).map((each) => ({ ...each, name: each.name + suffixOf(index) })),
    ),
    ...optional('LeaveConsul', 'leave-consul', consul),
    ...optional('FlushLogs', 'flush-logs', flushLogs),
    ...optional('FlushCloudWatchAgent', 'flush-cloud-watch-agent', cloudWatchAgent),
    ...optional('FlushFluentBit', 'flush-fluent-bit', fluentBit),
  ];
}

function stepsOfService(service: Service): DocumentStep[] {
  const { stopAdmission, activeWork, lastCall, items, checkpoint, stop, afterStop } = service;
  return [
    step('StopAdmission', 'stop-admission', MAX_SLICE_SECONDS, stopAdmission),
    step('WaitForIdle', 'wait-for-idle', MAX_SLICE_SECONDS, stopAdmission, activeWork, lastCall, items),
    ...optional('Checkpoint', 'checkpoint', checkpoint),
    step('Stop', (service.service ?? service.container) ? 'stop-unit' : 'stop-command', 0, stop),
    ...optional('AfterStop', 'after-stop', afterStop),
  ];
}

/** The names of a workload's steps, in the order in which they run. */
export function stepNames(workload: Workload): string[] {
  return stepsOf(workload).map(({ name }) => name);
}

function optional(name: string, file: string, settings: Step | undefined): DocumentStep[] {
  return settings ? [step(name, file, 0, settings)] : [];
}

function step(name: string, file: string, waitSeconds: number, ...actions: (Step | undefined)[]): DocumentStep {
  // Twice, because a command may wait out another's turn before it takes its own.
  const seconds = actions.reduce((sum, each) => sum + 2 * (each?.timeoutSeconds ?? 0), waitSeconds + MARGIN_SECONDS);
  return { name, file, timeoutSeconds: Math.min(Math.ceil(seconds), MAX_STEP_SECONDS) };
}
