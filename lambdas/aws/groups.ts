import * as sdk from '@aws-sdk/client-auto-scaling';
import { WORKLOAD_TAG } from '../core/names';
import { chunks, lazyClient, tagsOf, type ClientConfig } from './client';
import { Combiner } from '../batching/combiner';
import { isError, succeeds } from './errors';

export type Group = Readonly<ReturnType<typeof groupOf>>;
export type Member = Readonly<ReturnType<typeof memberOf>>;

/** One lifecycle action. It is named by instance, not by token: no call returns the token of an event that was lost. */
export interface ActionName {
  readonly group: string;
  readonly hook: string;
  readonly instanceId: string;
}

const IDS_PER_CALL = 50;
const MOST_ACTIVITIES = 300;

export const isGroupMissing = (error: unknown) => isError(error, 'ValidationError', /not found|does not exist/i);
export const isHookMissing = (error: unknown) => isError(error, 'ValidationError', /^No Lifecycle Hook found/i);
const isClosed = (error: unknown) => isError(error, 'ValidationError', /^No active Lifecycle Action found/i);

/** `refused`: no such action is open. */
const answerOf = async (call: Promise<unknown>) =>
  (await succeeds(call, isClosed, isGroupMissing, isHookMissing)) ? 'accepted' : 'refused';

const memberOf = (instance: sdk.Instance) => ({
  instanceId: instance.InstanceId ?? '',
  state: String(instance.LifecycleState ?? ''),
  healthy: instance.HealthStatus?.toLowerCase() === 'healthy',
  /** From scale-in. */
  isProtected: instance.ProtectedFromScaleIn ?? false,
  /** In the units of its group's sizes. */
  weight: Number(instance.WeightedCapacity) || 1,
});

function groupOf(group: sdk.AutoScalingGroup, warm: sdk.Instance[]) {
  const { InstanceReusePolicy, PoolState = 'Stopped' } = group.WarmPoolConfiguration ?? {};
  return {
    name: group.AutoScalingGroupName ?? '',
    arn: group.AutoScalingGroupARN ?? '',
    tags: tagsOf(group.Tags),
    targetGroups: group.TargetGroupARNs ?? [],
    classicLoadBalancers: group.LoadBalancerNames ?? [],
    retains: group.InstanceLifecyclePolicy?.RetentionTriggers?.TerminateHookAbandon === 'retain',
    /** Its Terminate process is suspended. */
    isPaused: !!group.SuspendedProcesses?.some(({ ProcessName }) => ProcessName === 'Terminate'),
    hasDeletionProtection: (group.DeletionProtection ?? 'none') !== 'none',
    hasWarmPool: group.WarmPoolConfiguration !== undefined,
    /** An instance that is scaled in goes to the warm pool, and comes back without a reboot. */
    reusesWithoutBoot: !!InstanceReusePolicy?.ReuseOnScaleIn && PoolState !== 'Stopped',
    desired: group.DesiredCapacity ?? 0,
    minSize: group.MinSize ?? 0,
    maxSize: group.MaxSize ?? 0,
    // -1 turns it off.
    warmupSeconds: group.DefaultInstanceWarmup === -1 ? undefined : group.DefaultInstanceWarmup,
    graceSeconds: group.HealthCheckGracePeriod ?? 0,
    members: [...(group.Instances ?? []), ...warm].map(memberOf),
  };
}

/** Auto Scaling groups, their instances, and the lifecycle actions of our hooks. */
export function groupsApi(config: ClientConfig, combiner = new Combiner()) {
  const client = lazyClient(sdk.AutoScalingClient, 'autoscaling', config);

  // Completions are what a mass drain is bound by, so they are paced by the caller, not retried at once.
  const unretried = lazyClient(sdk.AutoScalingClient, 'autoscaling', { ...config, maxAttempts: 1 });

  const action = ({ group, hook, instanceId }: ActionName) => ({
    AutoScalingGroupName: group,
    LifecycleHookName: hook,
    InstanceId: instanceId,
  });

  const warmPoolOf = ({ AutoScalingGroupName, WarmPoolConfiguration }: sdk.AutoScalingGroup) =>
    WarmPoolConfiguration ? client.list(sdk.paginateDescribeWarmPool, { AutoScalingGroupName }, 'Instances') : [];

  async function describe(input: sdk.DescribeAutoScalingGroupsCommandInput): Promise<Group[]> {
    const found = await client.list(
      sdk.paginateDescribeAutoScalingGroups,
      { ...input, MaxRecords: 100 },
      'AutoScalingGroups',
    );
    const groups: Group[] = [];
    for (const group of found) groups.push(groupOf(group, input.IncludeInstances ? await warmPoolOf(group) : []));
    return groups;
  }

  const describeInstances = (ids: string[]) =>
    client.list(sdk.paginateDescribeAutoScalingInstances, { InstanceIds: [...new Set(ids)] }, 'AutoScalingInstances');

  return {
    client,

    tagged: () => describe({ Filters: [{ Name: 'tag-key', Values: [WORKLOAD_TAG] }], IncludeInstances: true }),

    async named(name: string, { withMembers = false } = {}): Promise<Group | undefined> {
      const found = await combiner.together(`groups ${withMembers}`, IDS_PER_CALL, name, (names) =>
        describe({ AutoScalingGroupNames: [...new Set(names)], IncludeInstances: withMembers }),
      );
      return found.find((group) => group.name === name);
    },

    async membership(instanceId: string) {
      const all = await combiner.together('membership', IDS_PER_CALL, instanceId, describeInstances);
      const found = all.find(({ InstanceId }) => InstanceId === instanceId);
      if (!found) return undefined;
      const { AutoScalingGroupName: group = '', LifecycleState: state = '', LaunchTemplate } = found;
      return { group, state, launchTemplateVersion: LaunchTemplate?.Version };
    },

    /** The lifecycle states of those that are in a group. */
    async states(instanceIds: readonly string[]): Promise<Map<string | undefined, string | undefined>> {
      const found = await Promise.all(chunks(instanceIds, IDS_PER_CALL).map(describeInstances));
      return new Map(found.flat().map(({ InstanceId, LifecycleState }) => [InstanceId, LifecycleState]));
    },

    /** The terminations and returns to a pool that have ended, among the account's activities that began `since`, or its last 300. */
    async latestDepartures(since: number) {
      const activities: sdk.Activity[] = [];
      const input = { MaxRecords: 100, IncludeDeletedGroups: true };
      for await (const { Activities = [] } of sdk.paginateDescribeScalingActivities({ client: client() }, input)) {
        activities.push(...Activities);
        // Those in progress come first, and then the latest.
        const isPast = Activities.some(({ StartTime, EndTime }) => EndTime && Number(StartTime) < since);
        if (isPast || activities.length >= MOST_ACTIVITIES) break;
      }
      return activities.flatMap(
        ({ AutoScalingGroupName: group = '', Description = '', Cause: cause = '', EndTime }) => {
          const instanceId = /\bi-\w+/.exec(Description)?.[0];
          // AWS does not document the words of a return. Any move to the pool that is no launch must be one.
          const toPool = /^(?!Launching).*to (the )?warm pool/i.test(Description);
          if (!instanceId || !EndTime || !(toPool || Description.startsWith('Terminating EC2 instance:'))) return [];
          return { instanceId, group, cause, at: EndTime.getTime(), ...(toPool && { warmPool: 'entered' as const }) };
        },
      );
    },

    heartbeat: (name: ActionName) => answerOf(client.send(new sdk.RecordLifecycleActionHeartbeatCommand(action(name)))),

    complete: (name: ActionName, LifecycleActionResult: 'CONTINUE' | 'ABANDON') =>
      answerOf(unretried.send(new sdk.CompleteLifecycleActionCommand({ ...action(name), LifecycleActionResult }))),
  };
}
