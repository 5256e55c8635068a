import type { z } from 'zod';
import type { Workload } from '../../lambdas/core/workload';
import type { Agent } from './agent';
import { consul } from './consul';
import { logAgentConfigs } from './log-agents';

/** The agents that ship no logs, by their key in a workload. Editors and the manual show these comments. */
const OTHER_AGENTS = {
  /**
   * Puts the node in Consul's maintenance mode when a drain begins, and makes the Consul agent leave after the app has
   * stopped. `{}` takes the defaults. Timeout: 10s.
   */
  consul,
} satisfies { [Name in keyof Workload]?: Agent<z.ZodType, NonNullable<Workload[Name]>> };

// The inferred type would lose the doc comments in the published types.
export const AGENTS: typeof OTHER_AGENTS & typeof logAgentConfigs = { ...OTHER_AGENTS, ...logAgentConfigs };

type AgentName = keyof typeof AGENTS;
export type AgentKeys = { [Name in keyof typeof AGENTS]: z.ZodOptional<(typeof AGENTS)[Name]['schema']> };

export const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];

const byAgent = (valueOf: (agent: Agent, name: AgentName) => unknown) =>
  Object.fromEntries(AGENT_NAMES.map((name) => [name, valueOf(AGENTS[name], name)]));

export const agentKeys = byAgent(({ schema }) => schema.optional()) as AgentKeys;

export const resolveAgents = (written: Partial<Record<AgentName, object>>, timeoutOf: (name: AgentName) => number) =>
  byAgent((agent, name) => written[name] && agent.resolve(written[name], timeoutOf(name))) as Pick<Workload, AgentName>;

export const agentProblems = (workload: Workload) =>
  AGENT_NAMES.flatMap((name) => (workload[name] && (AGENTS[name] as Agent).problems?.(workload[name])) ?? []);
