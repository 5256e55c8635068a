import { EventEmitter } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { groupOf } from '../cloud/autoscaling/group';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { PLATFORM_TYPES, platformOf } from '../../lambdas/core/workload';
import { sleep } from '../clock';
import { LocalCloud } from '../cloud';
import type { Balancer, Call, Execution, Group, GroupOptions, Instance, Template } from '../cloud';
import { Deployment } from '../deployment';
import { functions } from '../functions';
import { Host } from '../host';
import type { Machine } from '../machine';
import type { Fleet } from '../model/fleet';
import type { Client } from './client';
import { Jobs } from './jobs';
import { LiveInstance, type LaunchOptions, type Notices } from './live-instance';
import { Traffic } from './traffic';

/** A line of the timeline is news, unless it tells of an injected fault or is a command for the user to paste. */
export type LineKind = 'fault' | 'command';

export const instanceIdIn = (text: string) => /\bi-[0-9a-f]{8,17}\b/.exec(text)?.[0];

export const isRateLimited = ({ service }: Call) => service !== 'dynamodb' && service !== 'states';

/** The user's apps may register or lock under INSTANCE_ID, so the two sides share none. */
const BASELINE_IDS_FROM = 0xb000_0000;

/** How a group makes the instances that it launches by itself. */
export interface LaunchTemplate extends LaunchOptions {
  /** The app may not listen until its launch hook has set it up. Otherwise the boot lasts until it listens. */
  readonly needsSetUp?: boolean;
  /** Does the launch hook's work on the side without the coordinator. */
  readonly userData?: (live: LiveInstance) => Promise<unknown>;
}

/** One side of a rehearsal: a local cloud with real processes, with or without the coordinator. */
export class Stage extends EventEmitter<Notices> {
  readonly cloud: LocalCloud;
  readonly directory = mkdtempSync(join(tmpdir(), 'asg-drain-stage-'));
  readonly traffic = new Traffic();
  readonly jobs = new Jobs(join(this.directory, 'jobs.jsonl'));
  readonly live: LiveInstance[] = [];
  deployment?: Deployment;
  /** Set before the story begins, where the instances are models and not real processes. */
  modelledIn?: Fleet;
  /** Set before the story begins, where the instances do not run Linux. */
  platform?: 'windows';
  /** The user's own, in place of `traffic`. */
  client?: Client;
  isClosed = false;
  private readonly leftToUser = new Set<Execution>();
  private readonly removeDirectory = () => rmSync(this.directory, { recursive: true, force: true });

  constructor(
    private readonly template: Template | undefined,
    /** Adds a line to the timeline that the user watches. */
    readonly say: (text: string, instanceId?: string, kind?: LineKind) => void,
  ) {
    super();
    this.cloud = new LocalCloud({ functions, idsFrom: template ? 0 : BASELINE_IDS_FROM });
    process.once('exit', this.removeDirectory);
  }

  get hasCoordinator(): boolean {
    return this.template !== undefined;
  }

  get containers(): LiveInstance[] {
    return this.live.flatMap(({ containers }) => containers);
  }

  addGroup(workload: string, template: LaunchTemplate, options: Partial<GroupOptions> = {}): Group {
    const launch = (instance: Instance) => this.boot(instance, template);
    // Its instances need no warm-up: a boot ends when the app listens.
    return this.cloud.addGroup({
      name: workload,
      tags: { [WORKLOAD_TAG]: workload },
      launch,
      warmupSeconds: 0,
      ...options,
    });
  }

  /** Deploys the coordinator, if this side has one. That attaches the groups which exist by then. */
  async deploy() {
    if (this.template) this.deployment = await Deployment.create(this.cloud, this.template);
  }

  /** An instance that was in service before the story began. */
  async addInstance(group: Group, options: LaunchOptions): Promise<LiveInstance> {
    const platform = PLATFORM_TYPES[platformOf(this)];
    const live = this.start((machine) => this.cloud.addInstance({ group, machine, platform }), options);
    await live.listening();
    return live;
  }

  addContainer(instance: Instance, options: LaunchOptions): LiveInstance {
    const { containers } = this.live.find((live) => live.instance === instance)!;
    return this.start(() => instance, options, containers);
  }

  /** The instances to which this load balancer may send a request now. */
  behind(balancer: Balancer): LiveInstance[] {
    const receivers = balancer.receivers();
    return this.live.filter(({ instance }) => receivers.includes(instance));
  }

  executionsOf(instanceId: string | undefined): Execution[] {
    return this.cloud.executions.filter(({ input }) => instanceId && instanceIdIn(input) === instanceId);
  }

  /** The game day does not wait for this failed execution's drain, which the user can resume with `command`. */
  leaveToUser(execution: Execution, command: string) {
    this.say(command, undefined, 'command');
    this.leftToUser.add(execution);
  }

  /** Waits until the instance has left service, for good or for the warm pool. */
  departure({ instance }: LiveInstance): Promise<void> {
    return this.restOf(instance, () => /:(Retained|Running)$|Terminated$/.test(instance.lifecycleState));
  }

  /** Waits until each instance that is on its way into the group is in service, or has failed to get there. */
  async arrivals(group: Group): Promise<void> {
    for (const instance of group.capacity)
      await this.restOf(instance, () => /^InService$|Terminated$/.test(instance.lifecycleState));
  }

  /** Waits until `isThere` and the instance's records are closed, or until it is left to the user. */
  async restOf(instance: Instance, isThere: () => boolean): Promise<void> {
    const executions = () => this.executionsOf(instance.id);
    const isLeftToUser = () => executions().some((execution) => this.leftToUser.has(execution));
    for (;;) {
      await this.cloud.until(
        () => (isThere() || isLeftToUser()) && executions().every(({ status }) => status !== 'RUNNING'),
      );
      const records = (await this.deployment?.records()) ?? [];
      const isOpen = records.some(({ instanceId, status }) => instanceId === instance.id && status === 'open');
      if (!isOpen || isLeftToUser()) return;
      // The record has outlived its instance and its execution, so a sweep will close it.
      await sleep(500);
    }
  }

  async close() {
    this.isClosed = true;
    this.removeAllListeners();
    this.traffic.close();
    try {
      this.cloud.close();
    } finally {
      await this.client?.close();
      const hosts = [...this.live, ...this.containers].map(({ host }) => host);
      await Promise.allSettled(hosts.map((host) => host.then(async (one) => one instanceof Host && one.dispose())));
      process.off('exit', this.removeDirectory);
      this.removeDirectory();
    }
  }

  /** Attached load balancers check health, so on neither side do they send work to an app that does not listen. */
  private async boot(instance: Instance, template: LaunchTemplate): Promise<Machine> {
    const live = this.start(() => instance, template);
    const attached = groupOf(instance)?.balancers ?? [];
    for (const { unhealthy } of attached) unhealthy.add(instance);
    const healthy = live.listening().then(() => {
      for (const { unhealthy } of attached) unhealthy.delete(instance);
      this.cloud.changed();
    });
    // An app that needs set-up and never listens is for its launch to report.
    await (template.needsSetUp ? Promise.race([live.host, healthy]) : healthy);
    const { userData } = template;
    if (userData && !this.hasCoordinator) this.cloud.after(0, () => userData(live));
    return live;
  }

  private start(instanceOf: (machine: Machine) => Instance, options: LaunchOptions, list = this.live): LiveInstance {
    const listener = {
      step: (...notice: Notices['step']) => this.emit('step', ...notice),
      host: (...notice: Notices['host']) => this.emit('host', ...notice),
    };
    const live = new LiveInstance(instanceOf, options, listener, this.modelledIn);
    list.push(live);
    return live;
  }
}
