/** How an instance leaves service: load balancers first, hooks second, shutdown last. */
import type { Machine } from '../machine';
import type { Ec2 } from './ec2';
import type { Events } from './events';
import { type ActionResult, globalTimeoutSeconds, type Group, type Hook, isWarm, TERMINATING } from './group';
import type { Instance } from './instance';
import type { World } from './world';

export interface LifecycleAction {
  readonly token: string;
  readonly instanceId: string;
  readonly group: string;
  readonly hook: string;
  readonly openedAt: number;
  /** The time of each. */
  readonly heartbeats: number[];
  closedAt?: number;
  /** None when the action was cut off or deleted with its group. */
  result?: ActionResult;
  by?: 'call' | 'timeout' | 'global-timeout' | 'hook-deleted' | 'cut-off' | 'group-deleted';
}

interface OpenAction {
  readonly action: LifecycleAction;
  heartbeat(): void;
  close(by: LifecycleAction['by'], result?: ActionResult): void;
}

const ROUTES = {
  Terminating: { Origin: 'AutoScalingGroup', Destination: 'EC2' },
  'Warmed:Pending': { Origin: 'AutoScalingGroup', Destination: 'WarmPool' },
  'Warmed:Terminating': { Origin: 'WarmPool', Destination: 'EC2' },
  ReplacingRootVolume: { Origin: 'AutoScalingGroup', Destination: 'AutoScalingGroup', Action: 'ReplaceRootVolume' },
};
type Route = keyof typeof ROUTES;

/** Not on its way anywhere. */
export const isAtRest = ({ lifecycleState }: Instance) =>
  /^InService$|^RootVolumeReplaced$|:(Stopped|Running|Retained)$/.test(lifecycleState);

export class Lifecycle {
  readonly history: LifecycleAction[] = [];
  private readonly opened = new Set<OpenAction>();

  constructor(
    private readonly world: World,
    private readonly events: Events,
    private readonly ec2: Ec2,
  ) {}

  open(test: (action: LifecycleAction) => boolean): OpenAction[] {
    return [...this.opened].filter(({ action }) => test(action));
  }

  scaleIn(instance: Instance): void {
    const reuse = instance.group?.warmPool?.reuseOnScaleIn && instance.lifecycleState === 'InService';
    if (reuse) this.leave(instance, 'Warmed:Pending');
    else this.terminate(instance);
  }

  terminate(instance: Instance): void {
    this.leave(instance, isWarm(instance.lifecycleState) ? 'Warmed:Terminating' : 'Terminating');
  }

  replaceRootVolume(instance: Instance): void {
    this.leave(instance, 'ReplacingRootVolume');
  }

  /** Launch hooks are not modelled. */
  putInService(instance: Instance, machine: Machine = instance.machine): void {
    instance.machine = machine;
    if (instance.state !== 'running') this.ec2.setState(instance, 'running');
    instance.group?.balancers.forEach((balancer) => balancer.register(instance));
    this.setState(instance, 'InService');
  }

  replaceUnhealthy(instance: Instance): void {
    this.world.after(this.world.latencies.healthCheckMs ?? 0, () => {
      if (instance.state !== 'running' && !instance.lifecycleState.endsWith(':Retained')) this.terminate(instance);
    });
  }

  private leave(instance: Instance, route: Route): void {
    const { group } = instance;
    if (group && isAtRest(instance)) this.world.background(() => this.travel(instance, group, route));
  }

  private async travel(instance: Instance, group: Group, route: Route): Promise<void> {
    this.setState(instance, route);
    await this.world.delay(Math.max(0, ...group.balancers.map((balancer) => balancer.deregister(instance))));
    const abandoned = await this.runHooks(instance, group, route);
    this.setState(instance, `${route}:Proceed`);
    if (abandoned && group.onAbandon === 'retain' && route !== 'ReplacingRootVolume') {
      return this.setState(instance, `${route}:Retained`);
    }
    const reused = ROUTES[route].Destination !== 'EC2' && !abandoned && !group.deleting && instance.state === 'running';
    if (!reused) {
      await this.ec2.shutDown(instance, 'terminated');
      return this.setState(instance, isWarm(route) ? 'Warmed:Terminated' : 'Terminated');
    }
    if (route === 'ReplacingRootVolume') {
      await instance.machine.shutDown();
      return this.setState(instance, 'RootVolumeReplaced');
    }
    if (group.warmPool?.state === 'Stopped') await this.ec2.shutDown(instance, 'stopped');
    this.setState(instance, `Warmed:${group.warmPool?.state}`);
  }

  /** Resolves to whether any hook was abandoned. */
  private async runHooks(instance: Instance, group: Group, route: Route): Promise<boolean> {
    const hooks = [...group.hooks.values()].filter((hook) => hook.transition === TERMINATING);
    if (hooks.length === 0 || (group.deleting && !group.hooksRunOnForceDelete)) return false;
    this.setState(instance, `${route}:Wait`);
    const results = await Promise.all(hooks.map((hook) => this.awaitAction(instance, group, hook, route)));
    return results.includes('ABANDON');
  }

  private awaitAction(instance: Instance, group: Group, hook: Hook, route: Route) {
    const { world } = this;
    const names = { token: world.uuid(), instanceId: instance.id, group: group.name, hook: hook.name };
    const action: LifecycleAction = { ...names, openedAt: Date.now(), heartbeats: [] };
    return new Promise<ActionResult | undefined>((resolve) => {
      const expire = (seconds: number, by: LifecycleAction['by']) =>
        world.after(seconds * 1000, () => open.close(by, hook.defaultResult));
      const cancelGlobal = expire(globalTimeoutSeconds(hook), 'global-timeout');
      let cancelTimeout = expire(hook.heartbeatSeconds, 'timeout');
      const open: OpenAction = {
        action,
        heartbeat: () => {
          cancelTimeout();
          cancelTimeout = expire(hook.heartbeatSeconds, 'timeout');
          action.heartbeats.push(Date.now());
          world.notify('action', action);
        },
        close: (by, result) => {
          cancelGlobal();
          cancelTimeout();
          this.opened.delete(open);
          world.notify('action', Object.assign(action, { closedAt: Date.now(), by, result }));
          if (result === 'ABANDON') {
            this.open((other) => other.instanceId === instance.id).forEach((other) => other.close('cut-off'));
          }
          resolve(result);
        },
      };
      this.opened.add(open);
      this.history.push(action);
      world.notify('action', action);
      this.announce(action, group, hook, route);
    });
  }

  private announce(action: LifecycleAction, group: Group, hook: Hook, route: Route): void {
    this.events.put({
      source: 'aws.autoscaling',
      'detail-type': 'EC2 Instance-terminate Lifecycle Action',
      resources: [group.arn],
      detail: {
        LifecycleActionToken: action.token,
        AutoScalingGroupName: group.name,
        LifecycleHookName: hook.name,
        EC2InstanceId: action.instanceId,
        LifecycleTransition: TERMINATING,
        ...(hook.metadata && { NotificationMetadata: hook.metadata }),
        ...ROUTES[route],
      },
    });
  }

  private setState(instance: Instance, state: string): void {
    instance.lifecycleStates.set(state);
    this.world.notify('instance', instance);
  }
}
