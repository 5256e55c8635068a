import type { Step, Workload } from '../lambdas/core/workload';

/** A step that waits returns after this long, whatever its order says. The same as MAX_SLICE_MS in library/step.sh. */
export const MAX_SLICE_SECONDS = 900;
const MARGIN_SECONDS = 30;
/** The agent silently turns a longer timeout into one hour. */
const MAX_STEP_SECONDS = 172_800;

export interface DocumentStep {
  readonly name: string;
  /** The file in steps/ that defines it. */
  readonly file: string;
  /** When the agent kills it. Only a backstop: every step keeps its own time. */
  readonly timeoutSeconds: number;
}

export function stepsOf(workload: Workload): DocumentStep[] {
  const { version, markDraining, stopAdmission, activeWork, checkpoint, stop, flushLogs } = workload;
  return [
    step('Prepare', 'prepare', 0, version),
    step('MarkDraining', 'mark-draining', 0, markDraining),
    step('Settle', 'settle', MAX_SLICE_SECONDS, activeWork),
    step('StopAdmission', 'stop-admission', MAX_SLICE_SECONDS, stopAdmission),
    step('WaitForIdle', 'wait-for-idle', MAX_SLICE_SECONDS + stopAdmission.timeoutSeconds, activeWork),
    ...(checkpoint ? [step('Checkpoint', 'checkpoint', 0, checkpoint)] : []),
    step('Stop', workload.service ? 'stop-unit' : 'stop-command', 0, stop),
    ...(flushLogs ? [step('FlushLogs', 'flush-logs', 0, flushLogs)] : []),
  ];
}

/** The names of a workload's steps, in the order in which they run. */
export function stepNames(workload: Workload): string[] {
  return stepsOf(workload).map(({ name }) => name);
}

function step(name: string, file: string, waitSeconds: number, settings: Step | undefined): DocumentStep {
  // Twice, because a command may wait out another's turn before it takes its own.
  const seconds = waitSeconds + 2 * (settings?.timeoutSeconds ?? 0) + MARGIN_SECONDS;
  return { name, file, timeoutSeconds: Math.min(Math.ceil(seconds), MAX_STEP_SECONDS) };
}
