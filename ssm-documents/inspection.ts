/** What a drain document answers to an order in the mode `inspect`. The survey of `init` answers in the same lines. */

/** What stands for the drain's number in the lines of a survey. */
export const SURVEY_NUMBER = 0;

export interface Listener {
  readonly kind: 'tcp' | 'udp' | 'unix';
  /** 0 for a unix socket. */
  readonly port: number;
  /** `ephemeral` is a UDP socket on a port that the kernel hands out, which a drain takes for a client's. */
  readonly reach: 'outward' | 'local' | 'ephemeral';
  /** It is in a network namespace of the app's own, so the host may publish it under another number. */
  readonly isInside: boolean;
}

export interface InspectedApp {
  readonly name: string;
  /** Its supervisor, its preset, and the flags of `traitsOf`. */
  readonly traits: readonly string[];
  readonly stopSeconds: number;
  /** Those that the workload names. In a survey, those that a container publishes. */
  readonly ports: readonly number[];
  /** Set if a drain waits for its connections. */
  readonly silenceSeconds?: number;
  /** Set if it does not run: its load state, or `unknown` if the supervisor said nothing of it. */
  readonly unitProblem?: string;
  readonly probeProblem?: string;
  /** As systemd spells it. */
  readonly systemdTimeout?: string;
  /** The limit in its ExecStop, such as `--retry QUIT/5`. */
  readonly stopCommandLimit?: string;
  /** The setting on its command line or in its environment, such as `graceful-timeout 60`. */
  readonly ownTimeout?: string;
  /** The first 11. Undefined if they could not be read. */
  readonly listeners?: readonly Listener[];
  /** Connections to its outward listeners that are answered, open and silent. */
  readonly silentConnections: number;
  /** The host has neither nft nor iptables. */
  readonly lacksPacketCounter: boolean;
  /** One of a fixed list of well-known programs. */
  readonly program?: string;
  /** One of its processes has several children. */
  readonly hasPool: boolean;
  /** Without `SIG`. Undefined where a command stops it. */
  readonly stopSignal?: string;
  /** Its main process is a shell that does not trap the stop signal. */
  readonly isBehindShell: boolean;
  readonly lacksSignalHandler: boolean;
  /** A Windows service that runs, and does not accept the stop control. */
  readonly refusesStop: boolean;
  /** In a survey: its unit file came with a package. */
  readonly isPackaged: boolean;
}

export interface Inspection {
  readonly missingTools: readonly string[];
  readonly apps: readonly InspectedApp[];
}

const LISTENER = /\b(tcp|udp|unix)\/(\d+)\/(outward|local|ephemeral)\/(host|inside)\b/g;

const parseListeners = (text: string): Listener[] =>
  [...text.matchAll(LISTENER)]
    .map(([, kind, port, reach, namespace]) => ({
      kind: kind as Listener['kind'],
      port: Number(port),
      reach: reach as Listener['reach'],
      isInside: namespace === 'inside',
    }))
    .sort((a, b) => a.port - b.port || a.kind.localeCompare(b.kind));

function parseApp(name: string, told: (key: string) => string | undefined): InspectedApp {
  const [listeners, silenceMs] = [told('listeners'), told('silenceMs')];
  return {
    name,
    traits: told('traits')?.split(/ +/) ?? [],
    stopSeconds: Number(told('stopMs')) / 1000,
    ports: told('ports')?.match(/\d+/g)?.map(Number) ?? [],
    silenceSeconds: silenceMs === undefined ? undefined : Number(silenceMs) / 1000,
    unitProblem: told('unitProblem'),
    probeProblem: told('probeProblem'),
    systemdTimeout: told('systemdTimeout'),
    stopCommandLimit: told('stopCommandLimit'),
    ownTimeout: told('ownTimeout'),
    listeners: listeners === undefined ? undefined : parseListeners(listeners),
    silentConnections: Number(told('silentConnections') ?? 0),
    lacksPacketCounter: told('packetCounter') === 'no',
    program: told('program'),
    hasPool: told('pool') !== undefined,
    stopSignal: told('stopSignal'),
    isBehindShell: told('shell') !== undefined,
    lacksSignalHandler: told('unhandled') !== undefined,
    refusesStop: told('refusesStop') !== undefined,
    isPackaged: told('packaged') !== undefined,
  };
}

/**
 * Undefined unless the answer is whole.
 *
 *     DRAIN missing TOOL
 *     DRAIN app NUMBER KEY TEXT
 *     DRAIN inspected
 */
export function parseInspection(drain: number, outputs: readonly string[]): Inspection | undefined {
  const text = outputs.join('\n');
  const matching = (pattern: string) => [...text.matchAll(new RegExp(`^${drain} ${pattern}$`, 'gm'))];
  if (matching('inspected').length === 0) return undefined;
  const apps = matching('app (\\d+) name (.*)').map(([, number, name = '']) =>
    parseApp(name, (key) => matching(`app ${number} ${key} (.+)`)[0]?.[1]?.trim()),
  );
  return { missingTools: matching('missing (\\S+)').map(([, tool = '']) => tool), apps };
}
