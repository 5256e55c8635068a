/**
 * The one schema of asg-drain.yaml and the construct's props. The doc comment of each key is what editors show for
 * the props, and `npm run schema` copies it into the JSON Schema and the manual.
 */
import { z } from 'zod';
import type { Workload } from '../workload';
import { MAX_DEADLINE_SECONDS } from './budget';
import { MAX_HEARTBEAT_TIMEOUT_SECONDS } from './heartbeats';
import * as names from './names';
import { PRESETS, PRESETS_NOT_SUPPORTED_YET } from './presets';
import type { StepName } from './presets/preset';
import { choice, duration, wholeNumber } from './values';

export const MAX_WORKLOADS = 100;
export const WORKLOAD_NAME = /^[\w.-]{1,64}$/;
/** Top-level keys that hold YAML anchors, and are otherwise ignored. */
export const ANCHOR_KEY = /^x-/;

const stepKeys = {
  /**
   * How long the step may take, in whole seconds from 1s.
   * @default the step's own, scaled down to fit a short deadline
   */
  timeout: duration(1, MAX_DEADLINE_SECONDS).optional(),
  /** A path to GET from the app, on loopback and `port`. */
  get: names.urlPath.optional(),
  /** A path to POST to the app, on loopback and `port`. */
  post: names.urlPath.optional(),
  /** A shell command to run on the instance. */
  run: names.command.optional(),
  /** A signal for the main process of `service`, such as `TERM` or `SIGUSR1`. */
  signal: names.signalName.optional(),
  /**
   * A dotted path to the value in a JSON answer, such as `requests.active`.
   * @default the whole answer
   */
  field: names.jsonField.optional(),
  /** A Prometheus metric whose series are summed, with exact labels if any: `in_flight{handler="api"}`. */
  metric: names.metricSelector.optional(),
};

const anyStep = z.strictObject(stepKeys);
const step = anyStep.omit({ field: true, metric: true });

const workloadKeys = {
  /**
   * The kind of workload, which sets the other keys' defaults.
   * @default http
   */
  preset: choice(Object.keys(PRESETS) as Workload['preset'][], PRESETS_NOT_SUPPORTED_YET).optional(),
  /** The app's systemd unit. Needed unless `stop` is a `run` and no step sends a `signal`. */
  service: names.unitName.optional(),
  /** The port on which the app listens. Needed for `get`, `post` and the default `activeWork`. */
  port: wholeNumber(1, 65535).optional(),
  /**
   * The longest that a drain may take, from 20s to 47h.
   * @default 10m
   */
  deadline: duration(20, MAX_DEADLINE_SECONDS).optional(),
  /**
   * What happens when a drain is not clean: `continue` or `abandon` the action, or `retain` the running instance.
   * @default continue
   */
  defaultResult: choice(['continue', 'abandon', 'retain']).optional(),
  /**
   * How long Auto Scaling waits without a heartbeat, from 30s to 2h.
   * @default the deadline, kept between 5m and 2h
   */
  heartbeatTimeout: duration(30, MAX_HEARTBEAT_TIMEOUT_SECONDS).optional(),
  /**
   * The most heartbeats of one drain. One goes out each half `heartbeatTimeout`.
   * @default enough for the deadline
   */
  maxHeartbeats: wholeNumber(0, 100_000).optional(),
  /**
   * How long new requests may still arrive after deregistration.
   * @default 30s for an ALB or a Classic load balancer, 150s for an NLB
   */
  settle: duration(0, MAX_DEADLINE_SECONDS).optional(),
  /** ARNs of target groups to leave, beyond those attached to the group or tagged with the workload. */
  targetGroups: z.array(names.targetGroupArn).readonly().optional(),
  /** Names of Classic load balancers to leave, beyond those attached to the group. */
  classicLoadBalancers: z.array(names.classicLoadBalancerName).readonly().optional(),
  /** Ids of Cloud Map services to leave. Clients then get the service's DNS TTL, or `settle` if it is set. */
  cloudMapServices: z.array(names.cloudMapServiceId).readonly().optional(),
  /**
   * The instance tag that holds the app's version, for the drain's record.
   * @default Version
   */
  versionTag: names.tagKey.optional(),
  /**
   * Asks the app for its version, which then wins over the tag. Its timeout is 2s.
   * @default the tag alone
   */
  version: anyStep.pick({ timeout: true, get: true, run: true, field: true }).optional(),
  /**
   * Tells the app that a drain has begun, while it must still serve. Its timeout is 10s.
   * @default the marker file alone
   */
  markDraining: step.optional(),
  /**
   * Tells the app to take no new work, once traffic has settled. Its timeout is 10s.
   * @default nothing is done
   */
  stopAdmission: step.optional(),
  /**
   * Counts running work: a bare number, a JSON `field` or a Prometheus `metric`. One sample's timeout is 5s.
   * @default the connections on `port` that hold a request
   */
  activeWork: anyStep.omit({ signal: true }).optional(),
  /**
   * Saves the app's state before it is stopped. Its timeout is 30s.
   * @default nothing is done
   */
  checkpoint: step.optional(),
  /**
   * Stops the app. Its timeout is 30s.
   * @default systemd stops `service`
   */
  stop: step.optional(),
  /**
   * Ships the last logs. The app has stopped by then, so this can only be a `run`. Its timeout is 15s.
   * @default nothing is done
   */
  flushLogs: anyStep.pick({ timeout: true, run: true }).optional(),
};

export const workloadSchema = z.strictObject(workloadKeys);

// Mapping over the keys themselves keeps their doc comments in the published types, which `z.input` alone loses.
type StepProps<Step> = {
  readonly [Key in keyof typeof stepKeys as Key & keyof Step]?: z.input<(typeof stepKeys)[Key]>;
};

/** One workload, as it is written. */
export type WorkloadProps = {
  readonly [Key in keyof typeof workloadKeys]?: Key extends StepName
    ? StepProps<NonNullable<z.input<(typeof workloadKeys)[Key]>>>
    : z.input<(typeof workloadKeys)[Key]>;
};

/** What was written, with durations in seconds and no defaults yet. */
export type Settings = z.output<typeof workloadSchema>;
export type StepSettings = z.output<typeof anyStep>;
