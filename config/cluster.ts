/** What the preset of a cluster makes of a workload's keys, and which keys it refuses. */
import { CLUSTER_KINDS } from '../lambdas/clusters';
import type { ClusterPolicy } from '../lambdas/core/workload';
import { logAgents } from '../ssm-documents/linux/log-agents';
import { AGENT_NAMES } from './agents';
import type { Problem } from './problems';
import type { Settings } from './schema';
import { serviceKeys } from './service-keys';
import { withoutUndefined } from './values';

type Kind = keyof typeof CLUSTER_KINDS;

const APP_KEYS_IN_USE = ['preset', 'port', 'checkpoint', 'stop', 'afterStop'];
const APP_KEYS = [
  ...Object.keys(serviceKeys).filter((key) => !APP_KEYS_IN_USE.includes(key)),
  ...['services', 'version', 'markDraining', 'consul', 'volume'],
];
const PATTERN_KEYS = ['waitFor', 'stopLast', 'leave'] as const;
const KINDS = Object.keys(CLUSTER_KINDS) as Kind[];

export const clusterKind = (preset?: string) => KINDS.find((kind) => kind === preset);

/** Drops what a cluster refuses, so that no other rule complains of it too. */
export function clusterSettings(settings: Settings): Settings {
  const kept = Object.entries(settings).filter(([key]) => !APP_KEYS.includes(key));
  return { ...Object.fromEntries(kept), stop: { timeout: settings.stop?.timeout } };
}

export function resolveCluster(kind: Kind, settings: Settings, stopSeconds: number) {
  const { cluster = '', accessEntry, waitFor, stopLast, leave } = settings;
  return withoutUndefined<ClusterPolicy>({ kind, name: cluster, stopSeconds, accessEntry, waitFor, stopLast, leave });
}

export const drainsOnInstance = (settings: Settings) =>
  !clusterKind(settings.preset) ||
  (['checkpoint', 'afterStop', 'flushLogs', ...AGENT_NAMES] as const).some((key) => settings[key]);

export const launchesOnInstance = ({ preset, launch, ...settings }: Settings) =>
  !clusterKind(preset) ||
  Boolean([launch?.setUp ?? []].flat().length || launch?.ready) ||
  logAgents.some(([key, agent]) => settings[key] && 'stoppedUnit' in agent);

export function clusterProblems(settings: Settings, unread: ReadonlySet<string>): Problem[] {
  const problems: Problem[] = [];
  const refuse = (path: Problem['path'], message: string, fix: string) => problems.push({ path, message, fix });
  const kind = clusterKind(settings.preset);
  const withEntry = KINDS.filter((each) => CLUSTER_KINDS[each].accessEntryGroups);
  if (settings.accessEntry !== undefined && !withEntry.some((each) => each === kind)) {
    refuse(['accessEntry'], `is only for the preset ${withEntry.join(' or ')}`, 'Remove it.');
  }
  if (!kind) {
    const presets = KINDS.map((each) => `preset: ${each}`).join(' or ');
    for (const key of ['cluster', ...PATTERN_KEYS] as const)
      if (settings[key]) refuse([key], 'is only for a cluster', `Add ${presets}, or remove it.`);
    settings.services?.forEach(({ preset }, index) => {
      if (!clusterKind(preset)) return;
      refuse(
        ['services', index, 'preset'],
        "is a cluster's preset, which applies to a whole instance and not to one service",
        'Set it on a workload without services.',
      );
    });
    return problems;
  }

  if (!settings.cluster && !unread.has('cluster')) {
    refuse(['cluster'], `is missing, and needed by the preset ${kind}`, "Add the cluster's name, as in cluster: shop.");
  }
  for (const key of PATTERN_KEYS) {
    const { form, fix } = CLUSTER_KINDS[kind].patterns[key];
    settings[key]?.forEach((pattern, index) => {
      if (!form.test(pattern))
        refuse([key, index], `is not a pattern for ${CLUSTER_KINDS[kind].work} that ${key} takes`, fix);
    });
  }
  const useless = `does not apply to the preset ${kind}, since the cluster runs and stops the ${CLUSTER_KINDS[kind].work}`;
  for (const [key, written] of Object.entries(settings)) {
    if (APP_KEYS.includes(key) && written !== undefined) refuse([key], useless, 'Remove it.');
  }
  for (const [key, written] of Object.entries(settings.stop ?? {})) {
    if (key === 'timeout' || written === undefined) continue;
    refuse(['stop', key], useless, 'Keep timeout alone. A command for an empty instance goes in afterStop.');
  }
  if (settings.checkpoint?.signal) refuse(['checkpoint', 'signal'], useless, 'Use get, post or run.');
  return problems;
}
