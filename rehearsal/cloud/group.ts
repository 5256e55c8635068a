import type { Balancer } from './balancer';
import type { Instance } from './instance';
import { arn, type Tags } from './service';

export const TERMINATING = 'autoscaling:EC2_INSTANCE_TERMINATING';

export type ActionResult = 'CONTINUE' | 'ABANDON';

export interface Hook {
  readonly name: string;
  readonly transition: string;
  readonly heartbeatSeconds: number;
  readonly defaultResult: ActionResult;
  readonly metadata?: string;
}

export const HOOK_DEFAULTS = { transition: TERMINATING, heartbeatSeconds: 3600, defaultResult: 'ABANDON' } as const;

export const globalTimeoutSeconds = (hook: Hook) => Math.min(48 * 3600, 100 * hook.heartbeatSeconds);

export interface GroupOptions {
  readonly name: string;
  readonly tags?: Tags;
  readonly targetGroups?: readonly Balancer[];
  readonly classicLoadBalancers?: readonly Balancer[];
  readonly hooks?: readonly (Pick<Hook, 'name'> & Partial<Hook>)[];
  readonly warmPool?: { readonly state?: 'Stopped' | 'Running'; readonly reuseOnScaleIn?: boolean };
  readonly onAbandon?: 'retain' | 'terminate';
  /** The docs say that a forced delete skips the hooks, yet they have been seen to run. */
  readonly hooksRunOnForceDelete?: boolean;
}

export const isWarm = (lifecycleState: string) => lifecycleState.startsWith('Warmed:');
export const isMember = (lifecycleState: string) => !/Terminated$|^Detached$/.test(lifecycleState);

export class Group {
  readonly name: string;
  readonly arn: string;
  readonly createdAt = Date.now();
  readonly tags: Tags;
  readonly propagatedTags = new Set<string>();
  readonly balancers: Balancer[];
  readonly hooks: Map<string, Hook>;
  readonly warmPool?: Required<NonNullable<GroupOptions['warmPool']>>;
  readonly hooksRunOnForceDelete: boolean;
  /** Every instance that it has had. */
  readonly instances: Instance[] = [];
  /** The instance lifecycle policy, if one was ever set. */
  onAbandon?: 'retain' | 'terminate';
  deleting = false;

  constructor(id: string, options: GroupOptions) {
    this.name = options.name;
    this.arn = arn('autoscaling', `autoScalingGroup:${id}:autoScalingGroupName/${options.name}`);
    this.tags = { ...options.tags };
    this.balancers = [...(options.targetGroups ?? []), ...(options.classicLoadBalancers ?? [])];
    this.hooks = new Map(options.hooks?.map((hook) => [hook.name, { ...HOOK_DEFAULTS, ...hook }]));
    this.warmPool = options.warmPool && { state: 'Stopped', reuseOnScaleIn: true, ...options.warmPool };
    this.onAbandon = options.onAbandon;
    this.hooksRunOnForceDelete = options.hooksRunOnForceDelete ?? false;
  }

  get members(): Instance[] {
    return this.instances.filter((instance) => isMember(instance.lifecycleState));
  }

  get exists(): boolean {
    return !this.deleting || this.members.length > 0;
  }
}
