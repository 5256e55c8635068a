import type { Instance } from '../cloud';
import { Host, freePort, waitUntilListening, type HostEvent, type HostOptions } from '../host';
import type { Delivery, Machine, ShellResult, ShellStep } from '../machine';
import type { Fleet } from '../model/fleet';
import { ModelledHost, type ModelledUnit } from '../modelled-host';
import { WindowsHost } from '../windows-host';
import type { Destination } from './traffic';

/** How long a shutdown waits after SIGTERM. Like every time in a game day, it is shorter than in life. */
export const SHUTDOWN_GRACE_SECONDS = 5;

const BEGIN_LINE = /^\d+ begin (\S+)$/;
/** Once one of these has gone wrong, a launch's other steps begin only to be skipped. */
const LAUNCH_FAULT = /^\d+ step (Resume|MountVolume|SetUp\S*|Start) (failed|expired) /;

export interface LaunchOptions {
  /** The port that the workload names. The units get the real one as PORT. */
  readonly port?: number;
  /** Without `port`: how long the app gets to listen on PORT, before it is taken for a worker. */
  readonly mayListenSeconds?: number;
  /** The control port that the workload names, which may be `port`. The real one is ASG_DRAIN_CONTROL_PORT. */
  readonly controlPort?: number;
  /** Further ports that the workload names. The real one for 9000 is PORT_9000. */
  readonly otherPorts?: readonly number[];
  readonly units: readonly ModelledUnit[];
  readonly mount?: HostOptions['mount'];
  /** All its traffic comes through a relay, which counts its UDP packets. */
  readonly isBehindRelay?: boolean;
}

export interface Notices {
  /** A step of a document begins. */
  step: [name: string, instanceId: string];
  host: [event: HostEvent, instanceId: string];
}

type Exit = Extract<HostEvent, { kind: 'exited' }>;

interface Listener {
  step(...notice: Notices['step']): void;
  host(...notice: Notices['host']): void;
}

/** An instance of the local cloud whose machine is real processes, or with `modelledIn` a model of them. */
export class LiveInstance implements Machine, Destination {
  readonly events: HostEvent[] = [];
  readonly host: Promise<Host | ModelledHost>;
  readonly model?: ModelledHost;
  /** The tasks or pods that it has had. A shutdown gives them the same SIGTERM and grace as any other app. */
  readonly containers: LiveInstance[] = [];
  private onExit?: (exit: Exit) => void;
  readonly firstExit = new Promise<Exit>((resolve) => (this.onExit = resolve));
  address = '127.0.0.1';
  /** What the units get as PORT. */
  port = 0;
  isServer = false;
  udpPackets = 0;
  /** From the ports that the workload names to this copy's. */
  private readonly ports: Record<number, number> = {};
  /** Runs the steps on `host`, where the instance is one of Windows with real processes. */
  private windows?: WindowsHost;
  readonly instance: Instance;

  /** `instanceOf` gives the instance that this is the machine of. */
  constructor(
    instanceOf: (machine: Machine) => Instance,
    private readonly options: LaunchOptions,
    private readonly listener: Listener,
    modelledIn?: Fleet,
  ) {
    this.instance = instanceOf(this);
    const onEvent = (event: HostEvent) => this.notice(event);
    this.model =
      modelledIn &&
      new ModelledHost(modelledIn, this.instance, {
        ...options,
        shutdownGraceSeconds: SHUTDOWN_GRACE_SECONDS,
        onEvent,
      });
    this.host = this.model ? Promise.resolve(this.model) : this.start();
  }

  get instanceId(): string {
    return this.instance.id;
  }

  /** Fails as soon as a unit dies. */
  async listening(): Promise<void> {
    const host = await this.host;
    if (host instanceof ModelledHost) return host.ready;
    const { port, controlPort, mayListenSeconds } = this.options;
    if (port ?? mayListenSeconds) {
      try {
        this.address = await waitUntilListening(host, this.port, port ? undefined : mayListenSeconds);
        this.isServer = true;
      } catch (error) {
        if (port ?? host.units.some((unit) => unit.exitDescription)) throw error;
      }
    }
    if (controlPort) await waitUntilListening(host, this.ports[controlPort]!);
  }

  async runStep(step: ShellStep, delivery?: Delivery): Promise<ShellResult> {
    let skipsTheRest = false;
    const onLine = (line: string) => {
      skipsTheRest ||= LAUNCH_FAULT.test(line);
      const name = BEGIN_LINE.exec(line)?.[1];
      if (name && !skipsTheRest) this.listener.step(name, this.instanceId);
    };
    const host = await this.host;
    return this.windows ? this.windows.runStep({ ...step, onLine }) : host.runStep({ ...step, onLine }, delivery);
  }

  async shutDown(): Promise<void> {
    await Promise.all([this, ...this.containers].map(async ({ host }) => (await host).shutDown()));
  }

  private async start(): Promise<Host> {
    const { port, controlPort, otherPorts = [], units, mount } = this.options;
    const realPort = async (named?: number) => String(await (named ? this.map(named) : freePort()));
    this.port = Number(await realPort(port));
    const env: Record<string, string> = {
      PORT: String(this.port),
      ASG_DRAIN_CONTROL_PORT: await realPort(controlPort),
      HOST: '127.0.0.1',
    };
    for (const named of otherPorts) env[`PORT_${named}`] = await realPort(named);
    const hostOptions: HostOptions = {
      instanceId: this.instanceId,
      units: units.map((unit) => ({ ...unit, env: { ...env, ...unit.env } })),
      ports: this.ports,
      mount,
      udpPackets: this.options.isBehindRelay ? () => this.udpPackets : undefined,
      shutdownGraceSeconds: SHUTDOWN_GRACE_SECONDS,
      onEvent: (event) => this.notice(event),
    };
    if (this.instance.platform === 'Linux') return Host.start(hostOptions);
    this.windows = await WindowsHost.start(hostOptions);
    return this.windows.host;
  }

  private notice(event: HostEvent) {
    this.events.push(event);
    if (event.kind === 'exited') this.onExit?.(event);
    this.listener.host(event, this.instanceId);
  }

  private async map(namedPort: number): Promise<number> {
    return (this.ports[namedPort] ??= await freePort());
  }
}
