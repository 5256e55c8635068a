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

const workPatterns = z.array(names.workPattern).min(1).max(50).readonly().optional();

export const workloadKeys = {
  /**
   * The operating system of the instances: `linux` or `windows`.
   * @default linux
   */
  platform: choice(['linux', 'windows']).optional(),
  /** Several apps, drained one after another, each with the keys of a service. */
  services: z.array(serviceSchema).min(1).max(8).readonly().optional(),
  /** For a cluster's preset: the name of the cluster, in the stack's account and Region. */
  cluster: names.clusterName.optional(),
  /**
   * For `eks`: whether the stack creates the access entry with which it signs in to the cluster.
   * @default true
   */
  accessEntry: flag.optional(),
  /** For a cluster: patterns for the tasks or pods that may finish, and are stopped only when time is up. */
  waitFor: workPatterns,
  /** For a cluster: patterns for the tasks or pods that are stopped once all the others have gone. */
  stopLast: workPatterns,
  /** For a cluster: patterns for the tasks or pods that are neither stopped nor waited for. */
  leave: workPatterns,
  /**
   * How many instances are emptied at a time. The others queue, and get their whole deadline when they get a slot.
   * @default 1 with `safeToStop`, otherwise no limit
   */
  maxConcurrent: wholeNumber(1, 1000).optional(),
  /**
   * The longest that a drain may take, from 20s to 47h.
   * @default the preset's
   */
  deadline: duration(20, MAX_DEADLINE_SECONDS).optional(),
  /**
   * What happens when a drain is not clean: `continue` or `abandon` the action, or `retain` the running instance.
   * @default continue, or retain for stateful or with a volume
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
  ...trafficKeys,
  /**
   * The instance tag that holds the app's version, for the drain's record.
   * @default Version
   */
  versionTag: names.tagKey.optional(),
  /**
   * Asks the app for its version, which then wins over the tag. Its timeout is 2s.
   * @default the tag alone
   */
  version: versionStep.optional(),
  /**
   * Tells the app that a drain has begun, while it must still serve. Its timeout is 10s.
   * @default the marker file alone
   */
  markDraining: actionStep.optional(),
  /**
   * Ships the last logs. The app has stopped by then, so this can only be a `run`. Its timeout is 15s.
   * @default nothing is done
   */
  flushLogs: commandStep.optional(),
  ...agentKeys,
  /**
   * Holds each new instance until it is set up, ready and registered. `{}` takes the defaults.
   * @default a launch only undoes an earlier drain
   */
  launch: launch.optional(),
  /** Hands an EBS volume from each instance to its replacement. */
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
  /** Stops a refresh or pauses scale-in after repeated unclean drains. `{}` takes the defaults. */
  breaker: breaker.optional(),
  /**
   * The ARN of an SNS topic that gets a message when this workload needs a person. In the CDK, also an `ITopic`.
   * @default the coordinator's alarms alone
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
