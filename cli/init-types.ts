/** What `init` has seen of a group, and a line of what it proposes. */
import type { Surveyed } from './init-survey';

export interface Seen {
  readonly name: string;
  readonly tags: ReadonlyMap<string, string>;
  readonly isWindows: boolean;
  readonly targetGroups: readonly { TargetGroupName?: string; Port?: number; delaySeconds: number }[];
  readonly classicLoadBalancers: readonly string[];
  readonly hasWarmPool: boolean;
  readonly usesSpot: boolean;
  readonly rebalancesItself: boolean;
  /** Other than root volumes. One that lasts outlives its instance. */
  readonly volumes: readonly { id: string; lasts: boolean }[];
  /** What runs on one of its instances. */
  readonly survey?: Surveyed;
}

/** One without a key only informs. */
export interface Line {
  readonly key?: string;
  readonly value?: unknown;
  readonly note: string;
}
