/**
 * The one schema of asg-drain.yaml and the construct's props. The doc comment of each key is what editors show for
 * the props, and `npm run schema` copies it into the JSON Schema and the manual.
 */
import { z } from 'zod';
import { byTrafficKey, TRAFFIC_SOURCES } from '../lambdas/traffic/sources';
import { type AgentKeys, agentKeys } from './agents';
import { MAX_DEADLINE_SECONDS } from './budget';
import { MAX_HEARTBEAT_TIMEOUT_SECONDS } from './heartbeats';
import { breaker, launch, volume } from './lifecycle-keys';
import * as names from './names';
import { serviceKeys, serviceSchema } from './service-keys';
import { actionStep, commandStep, type stepKeys, versionStep } from './step-keys';
import { choice, duration, flag, reference, Refusal, wholeNumber } from './values';

/** A workload has two SSM documents, and an account may have 500 in a Region. */
export const MAX_WORKLOADS = 200;
export const WORKLOAD_NAME = /^[\w.-]{1,64}$/;
/** Top-level keys that hold YAML anchors, and are otherwise ignored. */
export const ANCHOR_KEY = /^x-/;

const trafficKeys = byTrafficKey((key) => {
  const { pattern, message, fix } = TRAFFIC_SOURCES[key].id;
  return z
    .array(reference(pattern, new Refusal(message, fix)))
    .readonly()
    .optional();
});

// Each key needs a schema of its own, on which `npm run schema` hangs its description.
const workPatterns = () => z.array(names.workPattern).min(1).max(50).readonly().optional();

export const workloadKeys = {
  /**
   * The operating system of the instances: `linux` or `windows`.
   * @default linux
   */
  platform: choice(['linux', 'windows']).optional(),
  /** Up to 8 apps on one instance, drained one after another. Each item takes the service keys. */
  services: z.array(serviceSchema).min(1).max(8).readonly().optional(),
  /** For the presets `ecs` and `eks`: the name of the cluster, in the coordinator's account and Region. */
  cluster: names.clusterName.optional(),
  /**
   * For the preset `eks`: whether the coordinator creates the access entry with which it signs in to the cluster.
   * @default true
   */
  accessEntry: flag.optional(),
  /**
   * For `ecs` and `eks`: patterns for tasks or pods that may finish. They are stopped only when the time for work ends.
   */
  waitFor: workPatterns(),
  /** For `ecs` and `eks`: patterns for tasks or pods that are stopped after all the others have gone. */
  stopLast: workPatterns(),
  /** For `ecs` and `eks`: patterns for tasks or pods that the drain neither stops nor waits for. */
  leave: workPatterns(),
  /**
   * How many of the workload's instances drain at a time, from 1 to 1000. The others queue for a slot, and then get
   * their whole deadline.
   * @default 1 with `safeToStop`, otherwise no limit
   */
  maxConcurrent: wholeNumber(1, 1000).optional(),
  /**
   * The longest that a drain may take, from 20s to 47h.
   * @default the preset's
   */
  deadline: duration(20, MAX_DEADLINE_SECONDS).optional(),
  /**
   * What happens after a drain that is not clean: `continue` or `abandon` the lifecycle action, or `retain` the running
   * instance.
   * @default retain for the preset stateful or with a volume, otherwise continue
   */
  defaultResult: choice(['continue', 'abandon', 'retain']).optional(),
  /**
   * The lifecycle hook's timeout: how long Auto Scaling waits without a heartbeat, from 30s to 2h.
   * @default the deadline, kept between 5m and 2h
   */
  heartbeatTimeout: duration(30, MAX_HEARTBEAT_TIMEOUT_SECONDS).optional(),
  /**
   * The most heartbeats that one drain sends. A heartbeat is due after half of `heartbeatTimeout`.
   * @default enough for the deadline
   */
  maxHeartbeats: wholeNumber(0, 100_000).optional(),
  /**
   * The settle time: how long the app keeps serving after deregistration, because new requests may still arrive.
   * @default 30s for an ALB or a Classic load balancer, 150s for an NLB
   */
  settle: duration(0, MAX_DEADLINE_SECONDS).optional(),
  ...trafficKeys,
  /**
   * The instance tag from which the record takes the app's version.
   * @default Version
   */
  versionTag: names.tagKey.optional(),
  /**
   * A step that asks the app for its version. The record prefers the answer to `versionTag`. Timeout: 2s.
   * @default only the tag is read
   */
  version: versionStep.optional(),
  /**
   * A step that tells the app that a drain has begun. The app must keep serving. Timeout: 10s.
   * @default only the marker file is created
   */
  markDraining: actionStep.optional(),
  /**
   * A `run` step that ships the last logs, after the app has stopped. Timeout: 15s.
   * @default none
   */
  flushLogs: commandStep.optional(),
  ...agentKeys,
  /**
   * Adds a launch hook, which keeps a new instance out of service until it is set up, ready and registered. `{}` takes
   * the defaults.
   * @default a launch only undoes an earlier drain
   */
  launch: launch.optional(),
  /** Hands an EBS volume from an instance that leaves to its replacement. */
  volume: volume.optional(),
  /**
   * Whether to `replace` a Spot instance on a rebalance recommendation, or `ignore` it.
   * @default ignore
   */
  rebalance: choice(['ignore', 'replace']).optional(),
  /**
   * Whether to `replace` an instance for which AWS Health schedules maintenance, or `ignore` it.
   * @default replace
   */
  maintenance: choice(['ignore', 'replace']).optional(),
  /** Cancels an instance refresh or pauses scale-in after repeated unclean drains. `{}` takes the defaults. */
  breaker: breaker.optional(),
  /**
   * The ARN of an SNS topic that gets an alert when this workload needs a person. The CDK also takes an `ITopic`.
   * @default no alerts, only the coordinator's alarms
   */
  alertTopic: names.topic.optional(),
};

export const workloadSchema = z.strictObject({ ...serviceKeys, ...workloadKeys });

// Mapping over the keys themselves keeps their doc comments in the published types, which `z.input` alone loses.
type StepProps<Step> = Step extends string
  ? Step
  : { readonly [Key in keyof typeof stepKeys as Key & keyof Step]?: z.input<(typeof stepKeys)[Key]> };

type Props<Keys> = {
  readonly [Key in keyof Keys]?: 'run' extends keyof Exclude<z.input<Keys[Key]>, string | undefined>
    ? [Exclude<z.input<Keys[Key]>, string | undefined>] extends [never]
      ? z.input<Keys[Key]>
      : StepProps<NonNullable<z.input<Keys[Key]>>>
    : z.input<Keys[Key]>;
};

type TrafficProps = { readonly [Key in keyof typeof TRAFFIC_SOURCES]?: readonly string[] };

/** One workload, as it is written. */
export type WorkloadProps = Props<typeof serviceKeys> &
  Props<Omit<typeof workloadKeys, keyof (TrafficProps & AgentKeys)>> &
  TrafficProps &
  Props<AgentKeys>;

/** What was written, with durations in seconds and no defaults yet. */
export type Settings = z.output<typeof workloadSchema>;
