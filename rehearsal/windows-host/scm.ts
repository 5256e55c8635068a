/**
 * A stand-in for Windows' Service Control Manager, over a host's real processes. It follows Microsoft's reference for
 * ControlService, SERVICE_STATUS_PROCESS and SERVICE_FAILURE_ACTIONS. SIGTERM carries the stop control. A process that
 * exits has reported its stop, with its exit code, and one that a signal ends has not.
 */
import type { Unit } from '../host/unit';

const ERROR = {
  dependentsRunning: 1051,
  invalidControl: 1052,
  alreadyRunning: 1056,
  doesNotExist: 1060,
  cannotAcceptControl: 1061,
  notActive: 1062,
  serviceSpecific: 1066,
  processAborted: 1067,
  neverStarted: 1077,
  invalidCommandLine: 1639,
};

/** In the order of SC_ACTION_TYPE. */
const ACTION_TYPES = ['', 'restart', 'reboot', 'run'];
const INFINITE = 0xffff_ffff;

/** How a service is installed. */
export interface ServiceOptions {
  /** As `sc.exe failure` takes them, such as `reset= 60 actions= restart/0`. */
  recovery?: string;
  readonly dependsOn?: string;
  /** The service whose process it reports as its own, as in a shared svchost. */
  readonly sharesProcessWith?: string;
  readonly refusesStop?: boolean;
}

interface Service extends ServiceOptions {
  readonly unit: Unit;
  isStopPending?: boolean;
}

const nameOf = ({ unit }: Service) => unit.options.name;
const pidOf = ({ unit }: Service) => Number(unit.properties.MainPID);

function parseRecovery(text = '') {
  const [, reset, actions = ''] = /^reset= (\d+|INFINITE) actions= (\S+)$/.exec(text) ?? [];
  const pairs = [...actions.matchAll(/(?:^|\/)(\w*)\/(\d+)/g)];
  return {
    isValid: reset !== undefined,
    resetSeconds: reset === 'INFINITE' ? INFINITE : Number(reset),
    actions: pairs.map(([, type = '', delay]) => ({ type, delayMs: Number(delay) })),
  };
}

export class ServiceControlManager {
  /** The command lines of sc.exe and taskkill.exe so far. */
  readonly commands: string[] = [];
  /** How many more queries fail, as those of WMI can. */
  failingQueries = 0;
  private readonly services: Service[];
  private boots = 1;
  private restarts: NodeJS.Timeout[] = [];
  private isShuttingDown = false;

  constructor(units: readonly Unit[], options: Readonly<Record<string, ServiceOptions>> = {}) {
    this.services = units.map((unit) => ({ ...options[unit.options.name], unit }));
  }

  /** The calls of scm.ps1. */
  readonly calls: Record<string, (argument: string) => unknown> = {
    boot: () => `${this.boots}`,
    run: (processId) => {
      const owner = this.services.find((service) => pidOf(service) > 0 && pidOf(service) === Number(processId));
      return owner ? `${processId}-${owner.unit.properties.InvocationID}` : '';
    },
    services: (name) => {
      if (this.failingQueries > 0 && this.failingQueries--) throw new Error('Timed out');
      return this.services.filter((service) => !name || service === this.find(name)).map((one) => this.statusOf(one));
    },
    dependents: (name) => this.dependentsOf(name).map(nameOf),
    failureActions: (name) => this.failureActionsOf(name),
    'sc.exe': (line) => this.sc(line),
    'taskkill.exe': (line) => this.taskkill(line),
  };

  find(name: string): Service | undefined {
    return this.services.find((service) => nameOf(service).toLowerCase() === name.toLowerCase());
  }

  /** A service has failed if it ends without reporting its stop, even after the stop control. */
  noteExit(name: string, hasReportedStop: boolean) {
    const service = this.find(name)!;
    service.isStopPending = false;
    const [action] = parseRecovery(service.recovery).actions;
    if (hasReportedStop || action?.type !== 'restart' || this.isShuttingDown) return;
    this.restarts.push(setTimeout(() => void this.start(service), action.delayMs));
  }

  shutDown() {
    this.isShuttingDown = true;
    this.restarts.splice(0).forEach(clearTimeout);
  }

  boot() {
    this.isShuttingDown = false;
    this.boots++;
  }

  private statusOf(service: Service) {
    const { ExecMainCode: exitKind, ExecMainStatus: code } = service.unit.properties;
    const isStopped = pidOf(service) === 0;
    const exitCode = [ERROR.neverStarted, code === 0 ? 0 : ERROR.serviceSpecific, ERROR.processAborted];
    return {
      Name: nameOf(service),
      State: isStopped ? 'Stopped' : service.isStopPending ? 'Stop Pending' : 'Running',
      // The id need not be valid while a stop is pending.
      ProcessId: isStopped || service.isStopPending ? 0 : pidOf(this.find(service.sharesProcessWith ?? '') ?? service),
      ExitCode: isStopped ? exitCode[Number(exitKind)] : 0,
      ServiceSpecificExitCode: exitKind === 1 ? code : 0,
      AcceptStop: !isStopped && !service.isStopPending && !service.refusesStop,
      PathName: service.unit.options.command,
    };
  }

  private dependentsOf(name: string): Service[] {
    const direct = this.services.filter(({ dependsOn }) => dependsOn === name);
    return direct.flatMap((service) => [...this.dependentsOf(nameOf(service)), service]);
  }

  private failureActionsOf(name: string): number[] | undefined {
    const { resetSeconds, actions } = parseRecovery(this.find(name)?.recovery);
    if (actions.length === 0) return undefined;
    const pairs = actions.flatMap(({ type, delayMs }) => [ACTION_TYPES.indexOf(type), delayMs]);
    return [...new Uint8Array(Uint32Array.of(resetSeconds, 0, 0, actions.length, 20, ...pairs).buffer)];
  }

  private async sc(line: string): Promise<number> {
    this.commands.push(`sc ${line}`);
    const [, verb, name = '', rest = ''] = /^(stop|start|failure) "([^"]+)" ?(.*)$/.exec(line) ?? [];
    if (!verb || (verb === 'failure' && !parseRecovery(rest).isValid)) return ERROR.invalidCommandLine;
    const service = this.find(name);
    if (!service) return ERROR.doesNotExist;
    if (verb === 'failure') service.recovery = rest;
    return verb === 'stop' ? this.stop(service) : verb === 'start' ? this.start(service) : 0;
  }

  private stop(service: Service): number {
    if (pidOf(service) === 0) return ERROR.notActive;
    if (service.isStopPending) return ERROR.cannotAcceptControl;
    if (this.dependentsOf(nameOf(service)).some(pidOf)) return ERROR.dependentsRunning;
    if (service.refusesStop) return ERROR.invalidControl;
    service.isStopPending = true;
    service.unit.signal('SIGTERM', 'main');
    return 0;
  }

  private async start(service: Service): Promise<number> {
    if (pidOf(service) > 0) return ERROR.alreadyRunning;
    // Ends what the last run left behind.
    await service.unit.stop();
    if (!this.isShuttingDown) await service.unit.start();
    return 0;
  }

  private taskkill(line: string): number {
    this.commands.push(`taskkill ${line}`);
    const processId = Number(/^\/F \/T \/PID (\d+)$/.exec(line)?.[1]);
    const owner = this.services.find((service) => pidOf(service) > 0 && pidOf(service) === processId);
    return owner?.unit.signal('SIGKILL', 'all') ? 0 : 128;
  }
}
