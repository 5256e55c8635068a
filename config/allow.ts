/** The top-level key `allow`. See schema.ts for what becomes of its doc comments. */
import { z } from 'zod';
import { CLUSTER_KINDS } from '../lambdas/clusters';
import { type Needs, USUAL_HOOK_SECONDS } from '../lambdas/core/needs';
import { TRAFFIC_KEYS, TRAFFIC_SOURCES } from '../lambdas/traffic/sources';
import { clusterName } from './names';
import { workloadKeys } from './schema';
import { duration, flag } from './values';

type Kind = keyof typeof CLUSTER_KINDS;
const KINDS = Object.keys(CLUSTER_KINDS) as Kind[];
const LISTED_SOURCES = TRAFFIC_KEYS.filter((key) => !TRAFFIC_SOURCES[key].isDiscovered);

const byKey = <Key extends string, Value>(keys: Key[], valueOf: (key: Key) => Value) =>
  Object.fromEntries(keys.map((key) => [key, valueOf(key)])) as Record<Key, Value>;

/** Each kind of cluster, and each kind of traffic source that must be listed, has a key that lists those allowed. */
export const allowLists = {
  ...byKey(KINDS, () => z.array(clusterName).readonly().optional()),
  ...byKey(LISTED_SOURCES, (key) => workloadKeys[key].unwrap().optional()),
};

export const allowKeys = {
  /**
   * Whether the coordinator creates access entries for the clusters in `allow.eks`.
   * @default true
   */
  accessEntry: flag.optional(),
  /**
   * Whether a team's workload may use `volume`, including snapshots and restores.
   * @default false
   */
  volumes: flag.optional(),
  /**
   * Whether a team's workload may use `breaker`, to cancel a refresh or pause scale-in.
   * @default false
   */
  breaker: flag.optional(),
  /**
   * Whether a team's workload may use `defaultResult: retain`, which changes its groups' instance lifecycle policy.
   * @default true
   */
  retain: flag.optional(),
  /**
   * Whether a team's workload may have instances replaced ahead of maintenance or on a rebalance recommendation.
   * @default true
   */
  replace: flag.optional(),
  /**
   * The shortest `heartbeatTimeout` that a team's workload may have. The state machine's own timeouts shrink with this
   * value.
   * @default 80s
   */
  heartbeatTimeout: duration(30, USUAL_HOOK_SECONDS).optional(),
};

export const allowSchema = z.strictObject({ ...allowLists, ...allowKeys });
export type AllowProps = z.input<typeof allowSchema>;

export function needsAllowedBy(written: unknown): Needs[] {
  const allow = allowSchema.parse(written);
  const { accessEntry, volumes, breaker, retain = true, replace = true } = allow;
  return [
    ...KINDS.flatMap((kind) => (allow[kind] ?? []).map((name) => ({ cluster: { kind, name, accessEntry } }))),
    {
      ...byKey(LISTED_SOURCES, (key) => allow[key] ?? []),
      heartbeatTimeoutSeconds: allow.heartbeatTimeout,
      ...(volumes && { volume: { snapshot: true, otherZone: 'restore' } }),
      ...(breaker && { breaker: { stopRefresh: true, pauseScaleIn: true } }),
      ...(retain && { defaultResult: 'retain' }),
      ...(replace && { maintenance: 'replace' }),
    },
  ];
}
