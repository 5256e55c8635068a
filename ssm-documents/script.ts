/** A workload's drain as one script, which needs neither AWS nor Node. */
import type { CommandParameters } from '../lambdas/core/protocol';
import type { Workload } from '../lambdas/core/workload';
import { scriptsOf } from './platforms';

/** The order that the coordinator would send to an instance with no load balancer. */
function parametersOf({ budget, settleSeconds = 0, defaultResult }: Workload): CommandParameters {
  const finishBy = (budget.workSeconds + budget.finishSeconds) * 1000;
  return {
    instanceId: 'by-hand',
    drain: 1,
    fence: 1,
    mode: defaultResult === 'retain' ? 'keep' : 'stop',
    settleUntil: settleSeconds * 1000,
    workUntil: budget.workSeconds * 1000,
    finishBy,
    // No coordinator waits for a report, so one command runs to the end.
    sliceUntil: 2 * finishBy,
  };
}

export const renderDrainScript = (workload: Workload, summary: string) =>
  scriptsOf(workload).renderScript(workload, parametersOf(workload), summary);
