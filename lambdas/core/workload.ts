/** A workload with every default filled in: what the schema produces and everything else consumes. */

export type DefaultResult = 'continue' | 'abandon' | 'retain';

export type Action =
  | { readonly kind: 'get' | 'post'; readonly path: string }
  | { readonly kind: 'run'; readonly command: string }
  /** A name without `SIG`, sent to the unit's main process. */
  | { readonly kind: 'signal'; readonly signal: string };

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

/** Seconds, reserved backwards from the deadline. The three add up to it. */
export interface Budget {
  /** Deregistering, settling, stopping admission and waiting for running work. */
  readonly workSeconds: number;
  /** The timeouts of checkpoint, stop and flushLogs. */
  readonly finishSeconds: number;
  /** Carrying the result back and completing the lifecycle action. */
  readonly completeSeconds: number;
}

/** What the Lambdas know of a workload. It holds no command. */
export interface Policy {
  readonly name: string;
  readonly deadlineSeconds: number;
  readonly budget: Budget;
  readonly defaultResult: DefaultResult;
  readonly heartbeatTimeoutSeconds: number;
  readonly maxHeartbeats: number;
  /** Without one, each kind of load balancer has its own default. */
  readonly settleSeconds?: number;
  /** ARNs of target groups, and names of Classic load balancers, that are neither attached nor tagged. */
  readonly targetGroups: readonly string[];
  readonly classicLoadBalancers: readonly string[];
  /** Ids of Cloud Map services. */
  readonly cloudMapServices: readonly string[];
  /** The instance tag that holds the app's version. */
  readonly versionTag: string;
}

export interface Workload extends Policy {
  readonly preset: 'http';
  /** A systemd unit. Only a workload whose `stop` is a `run` may lack one. */
  readonly service?: string;
  readonly port?: number;
  readonly markDraining: Step;
  readonly stopAdmission: Step;
  /** Its timeout limits one sample. */
  readonly activeWork: Probe;
  readonly checkpoint?: Step;
  readonly stop: Step;
  readonly flushLogs?: Step;
  /** Asks the app for its version, which then wins over the tag. */
  readonly version?: Probe;
}
