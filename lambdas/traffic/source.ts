import type { Allowance } from '../aws/allowance';
import type { ClientConfig } from '../aws/client';
import type { Ec2Instance } from '../aws/ec2-instance';
import type { Combiner } from '../batching/combiner';
import type { SharedRead } from '../batching/shared-reads';

/** A kind of traffic source. The config and the stack read this too, so only `load` may import an SDK client. */
export interface TrafficSource {
  /** Its name in a saved registration, and in the construct id of its policy. */
  readonly kind: string;
  /** What each id under its config key must match, and the config error for one that does not. */
  readonly id: { readonly pattern: RegExp; readonly message: string; readonly fix: string };
  /** It is also found by attachment or tag, so every stack has its grants. Otherwise a workload must list one. */
  readonly isDiscovered?: true;
  /** Its actions that take no resource. */
  readonly reads?: readonly string[];
  /** `arn` fills in the stack's partition, Region and account. `ids` are those that the workloads list. */
  grants(arn: (service: string, resource: string, scope?: 'global') => string, ids: readonly string[]): Allowance[];
  load(): Promise<(config: ClientConfig, combiner: Combiner) => TrafficCalls>;
}

export interface TrafficCalls {
  /** For a kind that is found by its tag, since the Tagging API can list one that was deleted. */
  exists?(id: string): Promise<boolean>;
  /**
   * Undefined when the source is gone, or has nothing to do with this instance. `shared` is for a read that the drains
   * of a mass drain need not repeat.
   */
  registration(
    id: string,
    instance: Ec2Instance,
    attached: boolean,
    shared?: SharedRead,
  ): Promise<Registration | undefined>;
  /** Registers the instance, by its saved `entries` if any. Returns what keeps it from getting traffic, if anything. */
  join(id: string, instance: Ec2Instance, entries?: readonly object[], port?: number): Promise<string | undefined>;
  /** For a load balancer: the ids of the targets that pass their health checks. */
  healthy?(id: string): Promise<(string | undefined)[]>;
}

/** One instance's registration with one source. */
export interface Registration {
  /** How long it may still send traffic after a deregistration, unless the workload knows better. */
  readonly settleSeconds: number;
  /** Whether it lists the instance at all, be it as draining. */
  readonly listed: boolean;
  /** What `join` needs to put the instance back as it was. */
  readonly entries?: readonly object[];
  /** How long a deregistration by Auto Scaling takes at the least. */
  delaySeconds?(): Promise<number>;
  deregister(): Promise<unknown>;
}
