/** A workload with every default filled in: what the schema produces and everything else consumes. */
import type { TrafficIds } from '../traffic/sources';

export type DefaultResult = 'continue' | 'abandon' | 'retain';

/** Each operating system, with the name that SSM gives it. */
export const PLATFORM_TYPES = { linux: 'Linux', windows: 'Windows' } as const;
export type Platform = keyof typeof PLATFORM_TYPES;

/** Where on the instance a request goes. Without a port or socket, to the service's port. */
export interface Endpoint {
  readonly port?: number;
  readonly socket?: string;
  readonly https?: boolean;
  /** From a header's name to the file that holds its value. */
  readonly headerFiles?: Readonly<Record<string, string>>;
}

export type Action =
  | ({ readonly kind: 'get' | 'post'; readonly path: string } & Endpoint)
  | { readonly kind: 'run'; readonly command: string; readonly user?: string; readonly exitCodes?: readonly number[] }
  /** A name without `SIG`, sent to the unit's main process. */
  | { readonly kind: 'signal'; readonly signal: string }
  /** Asks a worker to stop in the way that its unit or image says. */
  | { readonly kind: 'stop' };

export interface Step {
  readonly timeoutSeconds: number;
  /** Without one, the step does what the preset does by itself, which may be nothing. */
  readonly action?: Action;
}

/** A step whose answer is read: the whole of it, a dotted path into JSON, or the sum of a Prometheus metric. */
export interface Probe extends Step {
  readonly field?: string;
  readonly metric?: string;
}

/** Seconds, reserved backwards from the deadline. They add up to it. */
export interface Budget {
  /** Deregistering, settling, stopping admission and waiting for running work. */
  readonly workSeconds: number;
  /** The timeouts of checkpoint, stop and flushLogs. */
  readonly finishSeconds: number;
  /** Taking the snapshot and detaching the volume, where there is one. */
  readonly releaseSeconds?: number;
  /** Carrying the result back and completing the lifecycle action. */
  readonly completeSeconds: number;
}

/** The limits of one lifecycle action. */
export interface Terms {
  readonly deadlineSeconds: number;
  readonly budget: Budget;
  readonly defaultResult: DefaultResult;
  readonly heartbeatTimeoutSeconds: number;
  readonly maxHeartbeats: number;
  /** Whether anything runs on the instance. Only a cluster's instances can do without. */
  readonly onInstance: boolean;
}

export interface LaunchPolicy extends Terms {
  /** Whether every new instance is set up and registered. Otherwise a launch only undoes an earlier drain. */
  readonly always: boolean;
  /** For Cloud Map's entry. */
  readonly port?: number;
}

/** Patterns for tasks or pods that a drain treats otherwise than their kind. */
export interface NamedWork {
  readonly waitFor?: readonly string[];
  readonly stopLast?: readonly string[];
  readonly leave?: readonly string[];
}

export interface ClusterPolicy extends NamedWork {
  /** A key of `CLUSTER_KINDS`. */
  readonly kind: string;
  readonly name: string;
  /** How long tasks or pods get to stop when the time for work is up. It is part of `finishSeconds`. */
  readonly stopSeconds: number;
  /** False where the user maps our role to Kubernetes, as a cluster that uses aws-auth alone needs. */
  readonly accessEntry?: boolean;
}

/** What the Lambdas know of a workload. It holds no command. */
export interface Policy extends Terms, TrafficIds {
  readonly name: string;
  /** Absent for Linux. */
  readonly platform?: 'windows';
  readonly launch: LaunchPolicy;
  readonly cluster?: ClusterPolicy;
  /** How many of its instances are emptied at a time. */
  readonly maxConcurrent?: number;
  readonly rebalance: 'ignore' | 'replace';
  readonly maintenance: 'ignore' | 'replace';
  /** What to stop after this many unclean drains in a row. */
  readonly breaker?: { readonly after: number; readonly stopRefresh: boolean; readonly pauseScaleIn: boolean };
  readonly volume?: { readonly snapshot: boolean; readonly otherZone: 'refuse' | 'restore' };
  /** The ARN of the SNS topic that hears when a person is needed. */
  readonly alertTopic?: string;
  /** Without one, each kind of load balancer has its own default. */
  readonly settleSeconds?: number;
  /** The instance tag that holds the app's version. */
  readonly versionTag: string;
}

export const platformOf = ({ platform }: Pick<Policy, 'platform'>): Platform => platform ?? 'linux';

export interface ActiveWork extends Probe {
  /** Nothing is counted: the app's clean exit is the proof. */
  readonly exit?: true;
  /** Nothing is counted: the app is idle once traffic has settled and admission is stopped. */
  readonly uncounted?: true;
  /** Nothing stops the app's intake, so it is stopped at the first zero of its count. */
  readonly firstZero?: true;
  readonly intervalSeconds?: number;
  /** A field of the answer whose change shows progress. */
  readonly progress?: string;
}

/** When an open connection stops counting as work. */
export interface ConnectionRules {
  readonly silenceSeconds: number;
  readonly sessionLimitSeconds?: number;
  /** IP addresses and CIDR ranges. */
  readonly ignoredPeers: readonly string[];
}

/** One app on the instance, with the steps that drain it. */
export interface Service {
  readonly preset: string;
  /** A systemd unit, a pattern of them, or a Windows service. Only a container, or an app whose `stop` is a `run`, may lack one. */
  readonly service?: string;
  readonly container?: string;
  /** The first of `ports`, and the default for requests. */
  readonly port?: number;
  /** Without them, the drain finds the app's listeners itself. */
  readonly ports?: readonly number[];
  /** Absent where connections say nothing of its work: it has a count, pulls its work, or holds state. */
  readonly connections?: ConnectionRules;
  /** It takes its work from elsewhere, such as a queue. */
  readonly pullsWork?: true;
  /** An exit with 0 is no crash even before it is told anything, as for an agent that ends when it is idle. */
  readonly mayExitUnasked?: true;
  readonly stopAdmission: Step;
  /** Its timeout limits one sample. */
  readonly activeWork: ActiveWork;
  readonly exitsWhenDrained?: true;
  readonly stallLimitSeconds?: number;
  readonly lastCall?: Step & { readonly beforeSeconds: number };
  readonly items?: Step;
  /** Its timeout limits one try. */
  readonly safeToStop?: Step;
  readonly stepDown?: Step;
  readonly stopWrites?: Step;
  /** With `takesTimeLeft`, it has its timeout and half of what remains of the time for work. */
  readonly checkpoint?: Step & { readonly takesTimeLeft?: true };
  readonly releaseLock?: Step;
  /** With `takesTimeLeft`, its timeout is only what the budget reserves for it. */
  readonly stop: Step & { readonly takesTimeLeft?: true };
  readonly afterStop?: Step;
}

/** Its own fields as a `Service` are those of the first or only one. The list of log agents adds a field for each. */
export interface Workload extends Policy, Service {
  readonly laterServices?: readonly Service[];
  readonly markDraining: Step;
  readonly flushLogs?: Step;
  readonly setUp?: readonly Step[];
  /** Its timeout limits one try. */
  readonly ready: Step;
  /** These two come with `volume`. */
  readonly mount?: { readonly path: string; readonly options?: string };
  readonly unmount?: Step;
  /** Asks the app for its version, which then wins over the tag. */
  readonly version?: Probe;
  readonly consul?: Step & Endpoint & { readonly service: string; readonly settleSeconds: number };
}

/** In the order in which they are drained. */
export const servicesOf = (workload: Workload): Service[] => [workload, ...(workload.laterServices ?? [])];
