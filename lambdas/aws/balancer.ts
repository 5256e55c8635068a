import type { BalancerKind } from '../core/settle';

/** How one target group or Classic load balancer stands towards one instance. */
export interface Registration {
  readonly kind: BalancerKind;
  /** Whether it lists the instance at all, be it as draining. */
  readonly listed: boolean;
  /** How long a deregistration by Auto Scaling takes at the least. */
  delaySeconds(): Promise<number>;
  deregister(): Promise<void>;
}
