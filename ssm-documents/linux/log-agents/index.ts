import type { Workload } from '../../../lambdas/core/workload';
import { cloudWatchAgent } from './cloud-watch-agent';
import { fluentBit } from './fluent-bit';
import type { LogAgent } from './log-agent';

/** Every log agent, by its key in a workload. Editors and the manual show these comments. */
export const LOG_AGENTS = {
  /** Makes a drain wait until Fluent Bit has no backlog, and then stop it. `{}` takes the defaults. Timeout: 30s. */
  fluentBit,
  /** Makes a drain wait until the CloudWatch agent has shipped the log files in `files`. Timeout: 30s. */
  cloudWatchAgent,
};

export type LogAgentKey = keyof typeof LOG_AGENTS;
type LogAgentSettings = { readonly [Key in LogAgentKey]?: ReturnType<(typeof LOG_AGENTS)[Key]['resolve']> };

// A workload has each agent's settings under its key. The Lambdas never read them, and cannot import this list.
declare module '../../../lambdas/core/workload' {
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface Workload extends LogAgentSettings {}
}

export const logAgents = Object.entries(LOG_AGENTS) as [LogAgentKey, LogAgent][];

/** The units of the log agents that a drain of this workload stops. */
export const stoppedLogUnits = (workload: Workload): string[] =>
  logAgents.flatMap(([key, agent]) => (workload[key] && agent.stoppedUnit?.(workload[key])) ?? []);
