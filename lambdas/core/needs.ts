/** The parts of a workload for which the coordinator must have been deployed with more than it always has. */
import { idsOf, TRAFFIC_KEYS, TRAFFIC_SOURCES, type TrafficIds } from '../traffic/sources';
import type { ClusterPolicy, Policy } from './workload';

/** Those of a workload, or those that the coordinator's owner allows to teams. */
export interface Needs
  extends
    Partial<Pick<Policy, 'volume' | 'defaultResult' | 'rebalance' | 'maintenance' | 'alertTopic'>>,
    Partial<TrafficIds> {
  readonly cluster?: Pick<ClusterPolicy, 'kind' | 'name' | 'accessEntry'>;
  readonly breaker?: Pick<NonNullable<Policy['breaker']>, 'stopRefresh' | 'pauseScaleIn'>;
  readonly heartbeatTimeoutSeconds?: number;
  readonly launch?: { readonly heartbeatTimeoutSeconds: number };
}

/** What a coordinator was deployed for. */
export interface Provisions {
  /** The ids of its permissions. */
  readonly permissions: readonly string[];
  /** Its workflow's timeouts suit no hook that is shorter. */
  readonly shortestHookSeconds: number;
}

export interface Permission {
  readonly id: string;
  /** The workload's key that asks for it, and the setting under `allow` that grants it. */
  readonly key: string;
  readonly allow: string;
}

/** The workflow's usual timeouts suit a hook of this length. */
export const USUAL_HOOK_SECONDS = 80;

export const replacesInstances = ({ rebalance, maintenance }: Needs) =>
  rebalance === 'replace' || maintenance === 'replace';

/** Those that a drain uses. */
export function stepPermissionsOf({ volume, cluster, breaker, ...needs }: Needs): Permission[] {
  const flag = (key: string, allow: string, features: Record<string, unknown>) =>
    Object.entries(features).flatMap(([id, isOn]) => (isOn ? { id, key, allow: `${allow}: true` } : []));
  const listed = (key: string, list: string, name: string) => ({
    id: `${list} ${name}`,
    key,
    allow: `${list}: [${name}]`,
  });
  const restore = volume?.otherZone === 'restore';
  const listedSources = TRAFFIC_KEYS.filter((key) => !TRAFFIC_SOURCES[key].isDiscovered);
  return [
    ...(cluster ? [listed('cluster', cluster.kind, cluster.name)] : []),
    ...flag('breaker', 'breaker', { stopRefresh: breaker?.stopRefresh, pauseScaleIn: breaker?.pauseScaleIn }),
    ...flag('volume', 'volumes', { volume, snapshot: restore || volume?.snapshot, restore }),
    ...listedSources.flatMap((key) => idsOf(key, needs).map((id) => listed(key, key, id))),
  ];
}

function permissionsOf(needs: Needs): Permission[] {
  const retain = { id: 'retain', key: 'defaultResult', allow: 'retain: true' };
  const replace = {
    id: 'replace',
    key: needs.rebalance === 'replace' ? 'rebalance' : 'maintenance',
    allow: 'replace: true',
  };
  return [
    ...stepPermissionsOf(needs),
    ...(needs.defaultResult === 'retain' ? [retain] : []),
    ...(replacesInstances(needs) ? [replace] : []),
  ];
}

const shortestHookOf = ({ heartbeatTimeoutSeconds = Infinity, launch }: Needs) =>
  Math.min(heartbeatTimeoutSeconds, launch?.heartbeatTimeoutSeconds ?? Infinity);

export const provisionsFor = (all: readonly Needs[]): Provisions => ({
  permissions: [...new Set(all.flatMap(permissionsOf).map(({ id }) => id))],
  shortestHookSeconds: Math.min(USUAL_HOOK_SECONDS, ...all.map(shortestHookOf)),
});

/** What a coordinator would have to be allowed before it could serve this workload. */
export function lackedBy({ permissions, shortestHookSeconds }: Provisions, needs: Needs): Permission[] {
  const seconds = shortestHookOf(needs);
  const shortHook = { id: 'heartbeatTimeout', key: 'heartbeatTimeout', allow: `heartbeatTimeout: ${seconds}s` };
  return [
    ...permissionsOf(needs).filter(({ id }) => !permissions.includes(id)),
    ...(seconds < shortestHookSeconds ? [shortHook] : []),
  ];
}
