import type { Server } from 'node:http';
import { Activities } from './autoscaling/activities';
import { Arrivals } from './autoscaling/arrivals';
import { AutoScaling } from './autoscaling';
import { Balancer, type BalancerOptions } from './elb/balancer';
import { Capacity } from './autoscaling/capacity';
import { CAUSES } from './autoscaling/causes';
import { CloudMap } from './cloud-map';
import { CustomResources } from './cloudformation/custom-resources';
import { DynamoDb } from './dynamodb';
import { Ebs } from './ebs';
import { EbsApi } from './ebs/api';
import { Ec2 } from './ec2';
import { Ecs } from './ecs';
import { Eks } from './eks';
import { Elb } from './elb/classic';
import { ElbV2 } from './elb/v2';
import { Events } from './eventbridge';
import type { Latencies } from './faults';
import { Gateway, USER } from './gateway';
import { groupOf, Group, type GroupOptions } from './autoscaling/group';
import { Hooks } from './autoscaling/hooks';
import type { AgentState, Instance, InstanceOptions, ScheduledEvent } from './ec2/instance';
import { CloudWatch } from './cloudwatch';
import { type Functions, Lambda } from './lambda';
import { Lifecycle } from './autoscaling/lifecycle';
import { scheduleEvent } from './ec2/maintenance';
import { manageDraining } from './ecs/managed-draining';
import { Refreshes } from './autoscaling/refresh';
import { scalingApi } from './autoscaling/scaling-api';
import { joined } from './service';
import { reclaimReservation } from './ec2/reservations';
import { Sns } from './sns';
import { Spot } from './ec2/spot';
import { Sqs } from './sqs';
import { Ssm } from './ssm';
import { type DeployOptions, Stack } from './cloudformation/stack';
import { StepFunctions } from './step-functions';
import { sts } from './sts';
import { type Tagged, tagging } from './tagging';
import type { Template } from './cloudformation/template';
import { type ClientConfig, clientConfig, serve } from './transports';
import { World } from './world';

export type { Balancer, BalancerOptions, ClientConfig, Functions, Group, GroupOptions, Instance, InstanceOptions };
export type { AgentState, Latencies, Stack, Template };
export type { EcsCluster } from './ecs/cluster';
export type { Task } from './ecs/task';
export type { Tls, TlsRequest } from './eks';
export type { EksCluster } from './kubernetes/eks-cluster';
export type { Pod } from './kubernetes/pod';
export { MANAGED_DRAINING_HOOK } from './ecs/managed-draining';
export type { Run, Scheduled, Work } from './scheduler/work';
export type { CloudEvent } from './eventbridge/event';
export type { Execution, HistoryEntry } from './step-functions/execution';
export type { Faults, InvokeFault } from './faults';
export type { Call, CallFault } from './call';
export type { Handler, LogLine, Services } from './lambda';
export { LAUNCHING, TERMINATING } from './autoscaling/group';
export type { LifecycleAction } from './autoscaling/hooks';
export type { Attachment, Snapshot, Volume } from './ebs/volume';
export { type Access, ACCOUNT, REGION } from './service';
export type { Invocation } from './ssm/command';

export interface LocalCloudOptions {
  readonly functions?: Functions;
  readonly latencies?: Latencies;
  /** Ids are counted up from this, so that two clouds can keep theirs apart. */
  readonly idsFrom?: number;
}

/** A small model of the AWS calls that the coordinator makes. It runs on the real clock or the virtual one. */
export class LocalCloud extends World {
  readonly events: Events = new Events(this, (target, input) => this.startTarget(target, input));
  readonly ec2: Ec2 = new Ec2(this, this.events, (instance) => this.capacity.replaceDead(instance));
  readonly ebs = new Ebs(this);
  readonly activities = new Activities(this, this.events);
  private readonly hooks = new Hooks(this, this.events);
  readonly lifecycle: Lifecycle = new Lifecycle(this, this.ec2, this.hooks, this.activities, {
    left: (group) => this.capacity.restore(group),
    rootVolumeReplaced: (instance, group) => this.arrivals.reboot(instance, group),
  });
  private readonly arrivals: Arrivals = new Arrivals(this, this.ec2, this.lifecycle, (...change) =>
    this.setAgent(...change),
  );
  readonly capacity: Capacity = new Capacity(this, this.lifecycle, this.arrivals);
  readonly autoScaling = new AutoScaling(this.ec2, this.lifecycle, this.capacity);
  readonly refreshes = new Refreshes(this, this.events, this.autoScaling, this.capacity, this.lifecycle);
  private readonly spot = new Spot(this, this.events, this.ec2, this.capacity);
  readonly elbV2 = new ElbV2(this.ec2);
  readonly elb = new Elb(this.ec2);
  readonly ssm = new Ssm(this, this.events, this.ec2);
  readonly sns = new Sns(this);
  readonly sqs = new Sqs(this);
  readonly cloudMap = new CloudMap(this, this.ec2);
  readonly ecs = new Ecs(this, this.events);
  readonly eks: Eks = new Eks(this, () => this.gateway);
  readonly dynamoDb = new DynamoDb(this);
  readonly cloudWatch = new CloudWatch(this, () => this.lambda.logs);
  readonly customResources = new CustomResources(this, () => this.lambda);
  /** By ARN: the parts of stacks whose own services keep no tags here. */
  /** A load balancer stays here when it is deleted, as the Tagging API can list deleted resources. */
  readonly taggedParts = new Map<string, Tagged>();
  readonly lambda: Lambda;
  readonly stepFunctions: StepFunctions;
  private readonly gateway: Gateway;
  private readonly servers: Server[] = [];

  constructor({ functions, latencies, idsFrom = 0 }: LocalCloudOptions = {}) {
    super({ ...latencies });
    this.lastSerial += idsFrom;
    this.lambda = new Lambda(
      this,
      () => this.gateway,
      this.customResources.fetch,
      (caller) => this.eks.tls(caller),
      functions,
    );
    this.stepFunctions = new StepFunctions(this, this.lambda);
    this.gateway = new Gateway(this, {
      autoscaling: joined(
        this.autoScaling,
        this.refreshes,
        scalingApi(this.autoScaling, this.ec2, this.capacity, this.lifecycle),
      ),
      ec2: joined(this.ec2, new EbsApi(this.ebs, this.ec2), this.spot),
      ecs: this.ecs,
      eks: this.eks,
      elbv2: this.elbV2,
      elb: this.elb,
      lambda: this.lambda,
      ssm: this.ssm,
      dynamodb: this.dynamoDb,
      sns: this.sns,
      sqs: this.sqs,
      sts,
      events: this.events,
      servicediscovery: this.cloudMap,
      states: this.stepFunctions,
      tagging: tagging(() => [...this.ssm.documents.values(), ...this.taggedParts.values()]),
    });
  }

  get calls() {
    return this.gateway.calls;
  }

  get logs() {
    return this.lambda.logs;
  }

  get actions() {
    return this.hooks.history;
  }

  get executions() {
    return this.stepFunctions.executions;
  }

  get balancers(): Balancer[] {
    return [...this.elbV2.targetGroups.values(), ...this.elb.balancers.values()];
  }

  /** For any SDK client. Its calls open no socket. */
  clientConfig(caller = USER.name): ClientConfig {
    return clientConfig(this.gateway, { name: caller });
  }

  /** Serves the API on loopback, and resolves to its URL. */
  async listen(port = 0): Promise<string> {
    const { server, url } = await serve(this.gateway, port);
    this.servers.push(server);
    return url;
  }

  async deploy(template: Template, stackName = 'AsgDrain', options?: DeployOptions): Promise<Stack> {
    const stack = new Stack(this, stackName);
    await stack.update(template, options);
    return stack;
  }

  addGroup(options: GroupOptions): Group {
    const group = new Group(this.uuid(), options);
    this.autoScaling.groups.set(group.name, group);
    if (options.managedDraining) manageDraining(this, this.lifecycle, group);
    // Later, so that instances which are added at once count toward the capacity.
    if (options.launch) this.after(0, () => this.capacity.restore(group));
    return group;
  }

  addTargetGroup(options: BalancerOptions): Balancer {
    const targetGroup = new Balancer('target-group', this.serial(16), options);
    this.elbV2.targetGroups.set(targetGroup.arn, targetGroup);
    this.taggedParts.set(targetGroup.arn, targetGroup);
    return targetGroup;
  }

  addClassic(options: Omit<BalancerOptions, 'targetType'>): Balancer {
    const balancer = new Balancer('classic', this.serial(16), options);
    this.elb.balancers.set(balancer.name, balancer);
    this.taggedParts.set(balancer.arn, balancer);
    return balancer;
  }

  /** Registers it with the load balancers that are attached to its group. For others, call their `register`. */
  addInstance(options: InstanceOptions): Instance {
    const instance = this.ec2.launch(options);
    const group = groupOf(instance);
    if (!options.warm) group?.balancers.forEach((balancer) => balancer.register(instance));
    else {
      const state = group?.warmPool?.state ?? 'Stopped';
      instance.lifecycleStates.set(`Warmed:${state}`);
      if (state === 'Stopped') instance.states.set('stopped');
    }
    group?.fitCapacity();
    return instance;
  }

  /** To the warm pool if the group reuses instances; else, or from the pool or retention, to termination. */
  scaleIn(instance: Instance): void {
    this.capacity.scaleIn(instance);
  }

  /** As a person would ask it of the group, which then launches a replacement. */
  terminate(instance: Instance): void {
    this.capacity.replace(instance, CAUSES.request);
  }

  /** Raises the desired capacity by one. Returns the instance that is on its way, unless launches are held up. */
  scaleOut(group: Group): Instance | undefined {
    return this.capacity.setDesired(group, group.desiredCapacity + 1)[0];
  }

  /** Launches an instance into the warm pool. */
  warm(group: Group): Instance {
    return this.arrivals.warm(group);
  }

  /** It has reached the group's maximum instance lifetime. */
  expire(instance: Instance): void {
    this.capacity.replace(instance, CAUSES.lifetime);
  }

  /** The group replaces it, still running, for failing a load balancer's health check. */
  failHealthCheck(instance: Instance): void {
    instance.unhealthy = true;
    this.capacity.replace(instance, CAUSES.unhealthy);
  }

  /** The Spot warning now, and the reclaim later, whatever hooks are open. */
  interrupt(instance: Instance, { reclaimMs = 120_000 } = {}): void {
    this.spot.interrupt(instance, reclaimMs);
  }

  /** The owner of its interruptible Capacity Reservation takes the capacity back. */
  reclaimReservation(instance: Instance): void {
    reclaimReservation(this, instance);
  }

  recommendRebalance(instance: Instance): void {
    this.spot.recommendRebalance(instance);
  }

  scheduleEvent(instance: Instance, code: ScheduledEvent['code'], notBefore: number | Date): ScheduledEvent {
    return scheduleEvent(this, instance, code, Number(notBefore));
  }

  setAgent(instance: Instance, state: AgentState): void {
    instance.agentStates.set(state);
    this.ssm.agentOf(instance).reconnect();
  }

  /** The operating system restarts. EC2 shows the instance as running throughout, and Auto Scaling does not notice. */
  async reboot(instance: Instance, downMs: number): Promise<void> {
    const { machine, agent } = instance;
    const changes = instance.states.changes.length;
    this.ssm.agentOf(instance).restart();
    if (agent === 'online') this.setAgent(instance, 'stuck');
    await machine.shutDown();
    await this.delay(downMs);
    if (instance.states.changes.length !== changes) return;
    await machine.boot?.();
    this.setAgent(instance, agent);
  }

  /** Whether any load balancer may still send it a new request. */
  mayGetTraffic(instance: Instance): boolean {
    return this.balancers.some((balancer) => balancer.receivers().includes(instance));
  }

  /** Stops every timer, execution and server, but no machine. Throws the first defect, so that none goes unseen. */
  close(): void {
    this.stopTime();
    this.removeAllListeners();
    this.executions.forEach((execution) => execution.end('ABORTED', { cause: 'The local cloud was closed' }));
    for (const server of this.servers.splice(0)) server.close().closeAllConnections();
    if (this.defects[0]) throw this.defects[0];
  }

  private startTarget(targetArn: string, input: string): void {
    if (targetArn.includes(':function:')) this.lambda.invokeAsync(targetArn, input);
    else if (this.stepFunctions.machines.has(targetArn)) this.stepFunctions.start(targetArn, input);
  }
}
