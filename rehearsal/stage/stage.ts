import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { LocalCloud, type Balancer, type Group, type GroupOptions, type Instance, type Template } from '../cloud';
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
  readonly units: readonly UnitOptions[];
}

/** One side of a rehearsal: a local cloud with real processes, with or without the coordinator. */
export class Stage {
  readonly cloud = new LocalCloud({ functions });
  readonly directory = mkdtempSync(join(tmpdir(), 'asg-drain-stage-'));
  readonly traffic = new Traffic();
  readonly jobs = new Jobs(join(this.directory, 'jobs.jsonl'));
  readonly live: LiveInstance[] = [];
  deployment?: Deployment;
  private readonly hosts: Promise<Host>[] = [];
  private readonly removeDirectory = () => rmSync(this.directory, { recursive: true, force: true });

  constructor(
    private readonly template: Template | undefined,
    /** Adds a line to the timeline that the user watches. */
    readonly say: (text: string, instanceId?: string) => void,
  ) {
    process.once('exit', this.removeDirectory);
  }

  addGroup(workload: string, options: Partial<GroupOptions> = {}): Group {
    return this.cloud.addGroup({ name: workload, tags: { [WORKLOAD_TAG]: workload }, ...options });
  }

  /** Deploys the coordinator, if this side has one. That attaches the groups which exist by then. */
  async deploy() {
    if (this.template) this.deployment = await Deployment.create(this.cloud, this.template);
  }

  async launch(group: Group, { port: namedPort, units }: LaunchOptions): Promise<LiveInstance> {
    const port = await freePort();
    const events: HostEvent[] = [];
    const machine: Machine = {
      runStep: async (step) => {
        this.onStep?.(step.name, instance.id);
        return (await starting).runStep(step);
      },
      shutDown: async () => (await starting).shutDown(),
    };
    const instance = this.cloud.addInstance({ group, machine });
    const starting = Host.start({
      instanceId: instance.id,
      units: units.map((unit) => ({ ...unit, env: { PORT: String(port), HOST: '127.0.0.1', ...unit.env } })),
      ports: namedPort ? { [namedPort]: port } : {},
      shutdownGraceSeconds: SHUTDOWN_GRACE_SECONDS,
      onEvent: (event) => {
        events.push(event);
        this.onHostEvent?.(event, instance.id);
      },
    });
    this.hosts.push(starting);
    const host = await starting;
    const address = namedPort ? await waitUntilListening(host, port) : '127.0.0.1';
    const live = { instanceId: instance.id, instance, host, address, port, events };
    this.live.push(live);
    return live;
  }

  onStep?: (name: string, instanceId: string) => void;
  onHostEvent?: (event: HostEvent, instanceId: string) => void;

  /** The instances to which this load balancer may send a request now. */
  behind(balancer: Balancer): LiveInstance[] {
    const receivers = balancer.receivers();
    return this.live.filter(({ instance }) => receivers.includes(instance));
  }

  /** Waits until the instance has left its group for good, and no drain is under way. */
  async departure({ instance }: LiveInstance) {
    const { cloud } = this;
    await cloud.until(
      () =>
        /Terminated$|Retained$/.test(instance.lifecycleState) && cloud.executions.every((e) => e.status !== 'RUNNING'),
    );
  }

  async close() {
    this.onHostEvent = undefined;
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
