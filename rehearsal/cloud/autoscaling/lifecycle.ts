/** How an instance leaves service: load balancers first, hooks second, shutdown last. */
import { abandonment, type Activities, type Activity } from './activities';
import { type Cause, CAUSES } from './causes';
import type { Ec2 } from '../ec2';
import { type Group, groupOf, isInService, isWarm, LAUNCHING, TERMINATING } from './group';
import type { Hooks, LifecycleAction, OpenAction } from './hooks';
import type { Instance } from '../ec2/instance';
import type { World } from '../world';

export const ROUTES = {
  Terminating: { Origin: 'AutoScalingGroup', Destination: 'EC2' },
  'Warmed:Pending': { Origin: 'AutoScalingGroup', Destination: 'WarmPool' },
  'Warmed:Terminating': { Origin: 'WarmPool', Destination: 'EC2' },
  ReplacingRootVolume: { Origin: 'AutoScalingGroup', Destination: 'AutoScalingGroup', Action: 'ReplaceRootVolume' },
};
type Stage = keyof typeof ROUTES;

/** Not on its way anywhere. */
export const isAtRest = ({ lifecycleState }: Instance) =>
  /^InService$|^RootVolumeReplaced$|:(Stopped|Running|Retained)$/.test(lifecycleState);

interface Sequels {
  /** An instance has begun to leave. */
  left(group: Group): void;
  rootVolumeReplaced(instance: Instance, group: Group): void;
}

export class Lifecycle {
  constructor(
    private readonly world: World,
    private readonly ec2: Ec2,
    private readonly hooks: Hooks,
    readonly activities: Activities,
    private readonly sequels: Sequels,
  ) {}

  open(test: (action: LifecycleAction) => boolean, instanceId?: string): OpenAction[] {
    return this.hooks.open(test, instanceId);
  }

  scaleIn(instance: Instance, cause: Cause): void {
    if (groupOf(instance)?.warmPool?.reuseOnScaleIn && isInService(instance))
      this.leave(instance, 'Warmed:Pending', cause);
    else this.terminate(instance, cause);
  }

  /** Does nothing to an instance that is on its way somewhere. */
  terminate(instance: Instance, cause: Cause): Activity | undefined {
    return isAtRest(instance) ? this.terminateNow(instance, cause) : undefined;
  }

  terminateNow(instance: Instance, cause: Cause): Activity | undefined {
    return this.leave(instance, isWarm(instance.lifecycleState) ? 'Warmed:Terminating' : 'Terminating', cause);
  }

  replaceRootVolume(instance: Instance): void {
    if (isAtRest(instance)) this.leave(instance, 'ReplacingRootVolume', CAUSES.refresh);
  }

  putInService(instance: Instance): void {
    if (instance.state !== 'running') this.ec2.setState(instance, 'running');
    groupOf(instance)?.balancers.forEach((balancer) => balancer.register(instance));
    this.setState(instance, 'InService');
  }

  async putInPool(instance: Instance, { warmPool }: Group): Promise<void> {
    if (warmPool?.state === 'Stopped') await this.ec2.shutDown(instance, 'stopped');
    this.setState(instance, `Warmed:${warmPool?.state}`);
  }

  /** Waits in `STAGE:Wait` and ends in `STAGE:Proceed`. Resolves to what went wrong, if a hook was abandoned. */
  async runHooks({ kind, instance, group, route, status }: Activity, stage: string): Promise<string | undefined> {
    const abandoned = await this.hooks.run(instance, group, kind === 'Launch' ? LAUNCHING : TERMINATING, route, () => {
      status.set(kind === 'Launch' ? 'MidLifecycleAction' : 'MidTerminatingLifecycleAction');
      this.setState(instance, `${stage}:Wait`);
    });
    status.set('InProgress');
    this.setState(instance, `${stage}:Proceed`);
    return abandoned && abandonment(abandoned);
  }

  setState(instance: Instance, state: string): void {
    instance.lifecycleStates.set(state);
    this.world.notify('instance', instance);
  }

  private leave(instance: Instance, stage: Stage, cause: Cause): Activity | undefined {
    const group = groupOf(instance);
    if (!group) return undefined;
    const activity = this.activities.start('Terminate', instance, group, ROUTES[stage], cause);
    this.setState(instance, stage);
    this.world.background(() => this.travel(activity, stage));
    this.sequels.left(group);
    return activity;
  }

  private async travel(activity: Activity, stage: Stage): Promise<void> {
    const { instance, group, route } = activity;
    const drainingMs = Math.max(0, ...group.balancers.map((balancer) => balancer.deregister(instance)));
    if (drainingMs > 0) activity.status.set('WaitingForELBConnectionDraining');
    await this.world.delay(drainingMs);
    const abandoned = await this.runHooks(activity, stage);
    if (abandoned && group.onAbandon === 'retain' && stage !== 'ReplacingRootVolume') {
      this.setState(instance, `${stage}:Retained`);
      return this.activities.end(activity, abandoned);
    }
    const reused = route.Destination !== 'EC2' && !abandoned && !group.deleting && instance.state === 'running';
    if (!reused) {
      await this.ec2.shutDown(instance, 'terminated');
      this.setState(instance, isWarm(stage) ? 'Warmed:Terminated' : 'Terminated');
    } else if (stage === 'ReplacingRootVolume') {
      await instance.machine.shutDown();
      this.setState(instance, 'RootVolumeReplaced');
      this.sequels.rootVolumeReplaced(instance, group);
    } else await this.putInPool(instance, group);
    this.activities.end(activity);
    if (stage === 'ReplacingRootVolume') this.sequels.left(group);
  }
}
