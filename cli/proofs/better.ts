/** What an app's unit and listeners suggest about its proof of idle. `doctor` gives it as advice, and `init` proposes it. */
import type { WorkloadProps } from '../../config';
import { spellDuration } from '../../lambdas/core/duration';
import type { InspectedApp, Listener } from '../../ssm-documents/inspection';

export interface Suggestion {
  readonly message: string;
  readonly remedy: string;
  /** The remedy as keys, where `init` may write them. */
  readonly settings?: Partial<WorkloadProps>;
}

/** What the app's own facts do not tell. */
export interface Surroundings {
  readonly hasLoadBalancer: boolean;
  /** How long connections have had no traffic by the time that a drain waits for them. */
  readonly quietSeconds: number;
  /** The same app on other instances. */
  readonly copies: readonly InspectedApp[];
}

type Rule = (app: InspectedApp, surroundings: Surroundings) => Suggestion | undefined;

const CONTROL_PORT = 9901;
const WORKER_PROGRAMS = ['celery', 'sidekiq', 'rq', 'rqworker', 'dramatiq', 'huey_consumer', 'resque', 'horizon'];
/** The defaults of Prometheus clients and of exporters that run inside a worker. */
const METRICS_PORTS = [2112, 9090, 9091, 9100, 9394, 9464, 9808];
/** A shorter wait is not worth a change. */
const LONG_WAIT_SECONDS = 15;
const OWN_COUNT = 'activeWork: { get: PATH, metric: NAME }';

const portsOf = (listeners: readonly Listener[]) => [...new Set(listeners.map(({ port }) => port))];
const outwardOf = ({ listeners = [] }: InspectedApp) => listeners.filter(({ reach }) => reach === 'outward');
const spellPorts = (ports: readonly number[]) => `${ports.length > 1 ? 'ports' : 'port'} ${ports.join(', ')}`;
const portKey = (ports: readonly number[]) => `port: ${ports.length > 1 ? `[${ports.join(', ')}]` : ports[0]}`;
const waitsForConnections = ({ silenceSeconds }: InspectedApp) => silenceSeconds !== undefined;

export const isWorkerProgram = ({ program = '' }: InspectedApp) => WORKER_PROGRAMS.includes(program);

export const isProvedByExit = ({ traits, listeners, ports, silenceSeconds }: InspectedApp) =>
  traits.includes('exits') ||
  (silenceSeconds !== undefined && ports.length === 0 && !!listeners?.every(({ reach }) => reach === 'ephemeral'));

/** Where a container publishes a port under another number, a drain watches all of its listeners. */
function isWatched({ ports, listeners = [] }: InspectedApp, { port, isInside }: Listener): boolean {
  const isRenumbered = ports.some((named) => !listeners.some((other) => other.isInside && other.port === named));
  return ports.length === 0 || ports.includes(port) || (isInside && isRenumbered);
}

const unusedControlPort: Rule = ({ name, traits, listeners, program }) => {
  const control = listeners?.find(({ kind, port }) => kind === 'tcp' && port === CONTROL_PORT);
  // Envoy's admin port has the same number.
  if (!control || control.isInside || traits.includes('control-port') || program === 'envoy') return undefined;
  return {
    message: `${name} listens on ${CONTROL_PORT}, the control port of asg-drain/drainable, whose count is the best proof of idle.`,
    remedy: 'If the app uses that library, write drainable: true.',
    settings: control.reach === 'local' ? { drainable: true } : undefined,
  };
};

const workerWithListener: Rule = (app, { hasLoadBalancer }) => {
  const ports = portsOf(outwardOf(app));
  if (!waitsForConnections(app) || app.traits.includes('exits') || ports.length === 0) return undefined;
  const hasOnlyMetrics = !hasLoadBalancer && ports.every((port) => METRICS_PORTS.includes(port));
  const isUnknownPool = !hasLoadBalancer && app.hasPool && !app.program && ports.length === 1;
  if (!isWorkerProgram(app) && !hasOnlyMetrics && !isUnknownPool) return undefined;
  const sign = isWorkerProgram(app)
    ? `it runs ${app.program}`
    : `it has ${app.hasPool ? 'a pool of processes and ' : ''}no load balancer`;
  const harm = isWorkerProgram(app)
    ? 'It takes new jobs for as long as the drain waits for its connections.'
    : "Connections say nothing of a worker's jobs, and a server's stop can signal its whole pool.";
  return {
    message: `${app.name} is drained as a server because it listens on ${spellPorts(ports)}, but ${sign}. ${harm}`,
    remedy: `If it serves only metrics or health checks there, write preset: queue-worker${app.ports.length > 0 ? ' and remove port' : ''}.`,
    settings: !hasLoadBalancer && (isWorkerProgram(app) || hasOnlyMetrics) ? { preset: 'queue-worker' } : undefined,
  };
};

const uncoveredListener: Rule = (app) => {
  const missed = portsOf(outwardOf(app).filter((listener) => !isWatched(app, listener)));
  if (!waitsForConnections(app) || missed.length === 0) return undefined;
  return {
    message: `${app.name} also listens on ${spellPorts(missed)}, where a drain does not wait for its work.`,
    remedy: `Write ${portKey([...app.ports, ...missed])}, or remove port so that every listener counts.`,
  };
};

const unobservedUdp: Rule = (app) => {
  const udp = portsOf(outwardOf(app).filter((listener) => listener.kind === 'udp' && isWatched(app, listener)));
  if (!waitsForConnections(app) || !app.lacksPacketCounter || udp.length === 0) return undefined;
  return {
    message: `${app.name} listens on UDP ${spellPorts(udp)}, and the host has neither nft nor iptables to count its packets. A drain waits ${spellDuration(app.silenceSeconds!)} once, whatever still arrives.`,
    remedy: `Add nftables to the image, or give the app's own count, as in ${OWN_COUNT}.`,
  };
};

const ephemeralUdp: Rule = (app, { copies }) => {
  // A client's port differs from one instance to the next.
  const isFixed = (port: number) =>
    copies.every(({ listeners }) => listeners?.some((other) => other.port === port) ?? true);
  const unwatched = portsOf(app.listeners?.filter(({ reach }) => reach === 'ephemeral') ?? []).filter(
    (port) => !app.ports.includes(port) && isFixed(port),
  );
  if (!waitsForConnections(app) || unwatched.length === 0) return undefined;
  const watched = app.ports.length > 0 ? app.ports : portsOf(outwardOf(app));
  return {
    message: `${app.name} has a UDP socket on ${spellPorts(unwatched)}. That is in the ephemeral range, so a drain assumes that it is a client's socket and does not watch it.`,
    remedy: `If it is a fixed port that clients send to, write ${portKey([...watched, ...unwatched])}.`,
  };
};

const shellAsMainProcess: Rule = ({ name, traits, isBehindShell, stopSignal }) => {
  if (!isBehindShell || traits.includes('stop-action')) return undefined;
  const where = traits.includes('docker') ? "the image's CMD or entry point" : "the unit's ExecStart or its script";
  return {
    message: `The main process of ${name} is a shell that does not pass SIG${stopSignal} on. A drain reaches its children, but may see only the shell's exit code.`,
    remedy: `Start the app with exec in ${where}.`,
  };
};

const noSignalHandler: Rule = (app) => {
  const { name, traits, stopSignal } = app;
  const isToldOtherwise = traits.includes('stop-action') || traits.includes('admission-action');
  if (!app.lacksSignalHandler || isToldOtherwise || (traits.includes('counted') && !traits.includes('exits')))
    return undefined;
  const loss = isProvedByExit(app) ? 'its job, and the drain fails' : 'any background work, which no connection shows';
  const setting = traits.includes('docker') ? "the image's STOPSIGNAL" : "the unit's KillSignal";
  return {
    message: `${name} has no handler for SIG${stopSignal}, so its stop cuts ${loss}.`,
    remedy: `Handle SIG${stopSignal} in the app, or set ${setting} to a signal that it handles.`,
  };
};

const stoppedAtFirstZero: Rule = ({ name, traits, stopSignal, lacksSignalHandler }) => {
  if (!traits.includes('first-zero')) return undefined;
  const bySignal =
    stopSignal && !lacksSignalHandler
      ? ` If it finishes its job on SIG${stopSignal}, write exitsWhenDrained: true instead.`
      : '';
  return {
    message: `Nothing tells ${name} to take no new jobs. A drain stops it the first time that its count is 0, when it may have just taken another job.`,
    remedy: `Write stopAdmission: { run: COMMAND }, with a command that makes it take no new job.${bySignal}`,
  };
};

const silentKeepAlives: Rule = (app, { quietSeconds }) => {
  const waitSeconds = (app.silenceSeconds ?? 0) - quietSeconds;
  if (app.silentConnections === 0 || waitSeconds < LONG_WAIT_SECONDS || app.traits.includes('exits')) return undefined;
  return {
    message: `Clients of ${app.name} keep silent connections open, which hold each drain for up to ${spellDuration(waitSeconds)} more. The app's own count would end that wait as soon as the work is done.`,
    remedy: `Write ${OWN_COUNT} with a gauge of its requests in flight. If no answer pauses for 10s, connections: { silence: 10s } also shortens the wait.`,
  };
};

const RULES = [
  unusedControlPort,
  workerWithListener,
  uncoveredListener,
  unobservedUdp,
  ephemeralUdp,
  shellAsMainProcess,
  noSignalHandler,
  stoppedAtFirstZero,
  silentKeepAlives,
];

export const betterProofs = (app: InspectedApp, surroundings: Surroundings): Suggestion[] =>
  RULES.flatMap((rule) => rule(app, surroundings) ?? []);
