import { classicLoadBalancers } from './classic';
import { cloudMapServices } from './cloud-map';
import { targetGroups } from './target-groups';

/** Every kind of traffic source, by its key in a workload and a plan. Editors and the manual show these comments. */
export const TRAFFIC_SOURCES = {
  /**
   * ARNs of target groups from which a drain deregisters the instance, besides those attached to the group or tagged
   * with the workload.
   */
  targetGroups,
  /**
   * Names of Classic load balancers from which a drain deregisters the instance, besides those attached to the group or
   * tagged with the workload.
   */
  classicLoadBalancers,
  /**
   * Ids of Cloud Map services from which a drain deregisters the instance. The settle time is the service's DNS TTL and
   * at least 30s, unless `settle` is set.
   */
  cloudMapServices,
};

export type TrafficKey = keyof typeof TRAFFIC_SOURCES;
export type TrafficIds = Readonly<Record<TrafficKey, readonly string[]>>;
export const TRAFFIC_KEYS = Object.keys(TRAFFIC_SOURCES) as TrafficKey[];

export const byTrafficKey = <Value>(valueOf: (key: TrafficKey) => Value) =>
  Object.fromEntries(TRAFFIC_KEYS.map((key) => [key, valueOf(key)])) as Record<TrafficKey, Value>;

/** Each id once. A plan that is older than a kind of source lacks its key. */
export const idsOf = (key: TrafficKey, ...lists: (Partial<TrafficIds> | undefined)[]) => [
  ...new Set(lists.flatMap((list) => list?.[key] ?? [])),
];
