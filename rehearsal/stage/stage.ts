import { EventEmitter } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { sleep } from '../clock';
import { LocalCloud } from '../cloud';
import type { Balancer, Call, Execution, Group, GroupOptions, Instance, Template } from '../cloud';
import { Deployment } from '../deployment';
import { functions } from '../functions';
import { Host, freePort, waitUntilListening, type HostEvent, type UnitOptions } from '../host';
import type { Machine } from '../machine';
import { Jobs } from './jobs';
import { Traffic, type Destination } from './traffic';

/** How long a shutdown waits after SIGTERM. Like every time in a game day, it is shorter than in life. */
export const SHUTDOWN_GRACE_SECONDS = 5;

export interface LiveInstance extends Destination {
  readonly instance: Instance;
  readonly host: Host;
  readonly events: readonly HostEvent[];
}

export interface LaunchOptions {
  /** The port that the workload names. The units get the real one as PORT. */
  readonly port?: number;
  /** The control port that the workload names, which may be `port`. The real one is ASG_DRAIN_CONTROL_PORT. */
  readonly controlPort?: number;
  readonly units: readonly UnitOptions[];
}

/** A line of the timeline is news, unless it tells of an injected fault or is a command for the user to paste. */
export type LineKind = 'fault' | 'command';

interface Notices {
  /** A step of the drain document begins. */
  step: [name: string, instanceId: string];
  host: [event: HostEvent, instanceId: string];
}

export const instanceIdIn = (text: string) => /\bi-[0-9a-f]{8,17}\b/.exec(text)?.[0];

export const isRateLimited = ({ service }: Call) => service !== 'dynamodb' && service !== 'states';

/** One side of a rehearsal: a local cloud with real processes, with or without the coordinator. */
export class Stage extends EventEmitter<Notices> {
  readonly cloud = new LocalCloud({ functions });
  readonly directory = mkdtempSync(join(tmpdir(), 'asg-drain-stage-'));
  readonly traffic = new Traffic();
  readonly jobs = new Jobs(join(this.directory, 'jobs.jsonl'));
  readonly live: LiveInstance[] = [];
  deployment?: Deployment;
  private readonly hosts: Promise<Host>[] = [];
  private readonly leftToUser = new Set<Execution>();
  private readonly removeDirectory = () => rmSync(this.directory, { recursive: true, force: true });

  constructor(
    private readonly template: Template | undefined,
    /** Adds a line to the timeline that the user watches. */
    readonly say: (text: string, instanceId?: string, kind?: LineKind) => void,
  ) {
    super();
    process.once('exit', this.removeDirectory);
  }

  get hasCoordinator(): boolean {
    return this.template !== undefined;
  }

  addGroup(workload: string, options: Partial<GroupOptions> = {}): Group {
    return this.cloud.addGroup({ name: workload, tags: { [WORKLOAD_TAG]: workload }, ...options });
  }

  /** Deploys the coordinator, if this side has one. That attaches the groups which exist by then. */
  async deploy() {
    if (this.template) this.deployment = await Deployment.create(this.cloud, this.template);
  }

  async launch(group: Group, options: LaunchOptions): Promise<LiveInstance> {
    const { port: namedPort, controlPort: namedControlPort, units } = options;
    const port = await freePort();
    const controlPort = namedPort && namedControlPort === namedPort ? port : await freePort();
    const env = { PORT: String(port), ASG_DRAIN_CONTROL_PORT: String(controlPort), HOST: '127.0.0.1' };
    const events: HostEvent[] = [];
    let hasYielded = false;
    const machine: Machine = {
      runStep: async (step) => {
        // Once a command's slice has ended, the rest of its steps do nothing.
        if (step.name === 'Prepare') hasYielded = false;
        if (!hasYielded) this.emit('step', step.name, instance.id);
        const result = await (await starting).runStep(step);
        hasYielded ||= /^\d+ step \S+ waiting /m.test(result.stdout);
        return result;
      },
      shutDown: async () => (await starting).shutDown(),
    };
    const instance = this.cloud.addInstance({ group, machine });
    const starting = Host.start({
      instanceId: instance.id,
      units: units.map((unit) => ({ ...unit, env: { ...env, ...unit.env } })),
      ports: { ...(namedPort && { [namedPort]: port }), ...(namedControlPort && { [namedControlPort]: controlPort }) },
      shutdownGraceSeconds: SHUTDOWN_GRACE_SECONDS,
      onEvent: (event) => {
        events.push(event);
        this.emit('host', event, instance.id);
      },
    });
    this.hosts.push(starting);
    const host = await starting;
    const address = namedPort ? await waitUntilListening(host, port) : '127.0.0.1';
    if (namedControlPort) await waitUntilListening(host, controlPort);
    const live = { instanceId: instance.id, instance, host, address, port, events };
    this.live.push(live);
    return live;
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

  /** Waits until the instance has left its group for good and its record is closed, or is left to the user. */
  async departure({ instance }: LiveInstance) {
    const executions = () => this.executionsOf(instance.id);
    const isLeftToUser = () => executions().some((execution) => this.leftToUser.has(execution));
    const hasLeft = () => /Terminated$|Retained$/.test(instance.lifecycleState);
    for (;;) {
      await this.cloud.until(
        () => (hasLeft() || isLeftToUser()) && executions().every(({ status }) => status !== 'RUNNING'),
      );
      const records = (await this.deployment?.records()) ?? [];
      const isOpen = records.some(({ instanceId, status }) => instanceId === instance.id && status === 'open');
      if (!isOpen || isLeftToUser()) return;
      // The record has outlived its instance and its execution, so a sweep will close it.
      await sleep(500);
    }
  }

  async close() {
    this.removeAllListeners();
    this.traffic.close();
    try {
      this.cloud.close();
    } finally {
      await Promise.allSettled(this.hosts.map(async (host) => (await host).dispose()));
      process.off('exit', this.removeDirectory);
      this.removeDirectory();
    }
  }
}
