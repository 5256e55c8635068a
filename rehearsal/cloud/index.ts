import type { Server } from 'node:http';
import type { Machine } from '../machine';
import { AutoScaling } from './autoscaling';
import { Balancer, type BalancerOptions } from './balancer';
import { CloudMap } from './cloud-map';
import { CustomResources } from './custom-resources';
import { DynamoDb } from './dynamodb';
import { Ec2 } from './ec2';
import { Elb } from './elb';
import { ElbV2 } from './elbv2';
import { Events } from './events';
import type { Latencies } from './faults';
import { Gateway, USER } from './gateway';
import { Group, type GroupOptions } from './group';
import type { AgentState, Instance, InstanceOptions } from './instance';
import { type Functions, Lambda } from './lambda';
import { Lifecycle } from './lifecycle';
import { Sqs } from './sqs';
import { Ssm } from './ssm';
import { Stack } from './stack';
import { StepFunctions } from './step-functions';
import { tagging } from './tagging';
import type { Template } from './template';
import { type ClientConfig, clientConfig, serve } from './transports';
import { World } from './world';

export type { Balancer, BalancerOptions, ClientConfig, Functions, Group, GroupOptions, Instance, InstanceOptions };
export type { AgentState, Latencies, Stack, Template };
export type { CloudEvent } from './events';
export type { Execution, HistoryEntry } from './execution';
export type { CallFault, Faults, InvokeFault } from './faults';
export type { Call } from './gateway';
export type { Handler, LogLine, Services } from './lambda';
export type { LifecycleAction } from './lifecycle';
export { type Access, ACCOUNT, REGION } from './service';
export type { Invocation } from './ssm-command';

export interface LocalCloudOptions {
  readonly functions?: Functions;
  readonly latencies?: Latencies;
}

/** A small model of the AWS calls that the coordinator makes. It runs on the real clock or the virtual one. */
export class LocalCloud extends World {
  readonly events: Events = new Events(this, (target, input) => this.startTarget(target, input));
  readonly ec2: Ec2 = new Ec2(this, this.events, (instance) => this.lifecycle.replaceUnhealthy(instance));
  readonly lifecycle: Lifecycle = new Lifecycle(this, this.events, this.ec2);
  readonly autoScaling = new AutoScaling(this, this.ec2, this.lifecycle);
  readonly elbV2 = new ElbV2(this.ec2);
  readonly elb = new Elb(this.ec2);
  readonly ssm = new Ssm(this, this.events, this.ec2);
  readonly sqs = new Sqs(this);
  readonly cloudMap = new CloudMap(this, this.ec2);
  readonly dynamoDb = new DynamoDb(this);
  readonly customResources = new CustomResources(this, () => this.lambda);
  readonly lambda: Lambda;
  readonly stepFunctions: StepFunctions;
  private readonly gateway: Gateway;
  private readonly servers: Server[] = [];

  constructor({ functions, latencies }: LocalCloudOptions = {}) {
    super({ ...latencies });
    this.lambda = new Lambda(this, () => this.gateway, this.customResources.fetch, functions);
    this.stepFunctions = new StepFunctions(this, this.lambda);
    this.gateway = new Gateway(this, {
      autoscaling: this.autoScaling,
      ec2: this.ec2,
      elbv2: this.elbV2,
      elb: this.elb,
      ssm: this.ssm,
      dynamodb: this.dynamoDb,
      sqs: this.sqs,
      events: this.events,
      servicediscovery: this.cloudMap,
      states: this.stepFunctions,
      tagging: tagging(() => [...this.balancers, ...this.ssm.documents.values()]),
    });
  }

  get calls() {
    return this.gateway.calls;
  }

  get logs() {
    return this.lambda.logs;
  }

  get actions() {
    return this.lifecycle.history;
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

  async deploy(template: Template, stackName = 'AsgDrain'): Promise<Stack> {
    const stack = new Stack(this, stackName);
    await stack.update(template);
    return stack;
  }

  addGroup(options: GroupOptions): Group {
    const group = new Group(this.uuid(), options);
    this.autoScaling.groups.set(group.name, group);
    return group;
  }

  addTargetGroup(options: BalancerOptions): Balancer {
    const targetGroup = new Balancer('target-group', this.serial(16), options);
    this.elbV2.targetGroups.set(targetGroup.arn, targetGroup);
    return targetGroup;
  }

  addClassic(options: Omit<BalancerOptions, 'targetType'>): Balancer {
    const balancer = new Balancer('classic', this.serial(16), options);
    this.elb.balancers.set(balancer.name, balancer);
    return balancer;
  }

  /** Registers it with the load balancers that are attached to its group. For others, call their `register`. */
  addInstance(options: InstanceOptions): Instance {
    const instance = this.ec2.launch(options);
    const { group } = options;
    group?.instances.push(instance);
    if (!options.warm) group?.balancers.forEach((balancer) => balancer.register(instance));
    else {
      const state = group?.warmPool?.state ?? 'Stopped';
      instance.lifecycleStates.set(`Warmed:${state}`);
      if (state === 'Stopped') instance.states.set('stopped');
    }
    return instance;
  }

  /** To the warm pool if the group reuses instances; else, or from the pool or retention, to termination. */
  scaleIn(instance: Instance): void {
    this.lifecycle.scaleIn(instance);
  }

  /** Back from the warm pool or a root volume replacement, with a new machine if the old one was shut down. */
  putInService(instance: Instance, machine?: Machine): void {
    this.lifecycle.putInService(instance, machine);
  }

  setAgent(instance: Instance, state: AgentState): void {
    instance.agent = state;
    this.ssm.agentOf(instance).reconnect();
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
