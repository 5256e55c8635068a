import {
  AutoScalingClient,
  CompleteLifecycleActionCommand,
  RecordLifecycleActionHeartbeatCommand,
  paginateDescribeAutoScalingGroups,
  paginateDescribeAutoScalingInstances,
  paginateDescribeWarmPool,
  type DescribeAutoScalingGroupsCommandInput,
  type Instance,
} from '@aws-sdk/client-auto-scaling';
import { WORKLOAD_TAG } from '../core/names';
import type { Result } from '../core/record';
import { collect, lazyClient, tagsOf, type ClientConfig } from './client';
import { hadNoEffect, isError } from './errors';

export interface Member {
  readonly instanceId: string;
  readonly state: string;
}

export interface Group {
  readonly name: string;
  readonly arn: string;
  readonly tags: ReadonlyMap<string, string>;
  readonly targetGroups: readonly string[];
  readonly classicLoadBalancers: readonly string[];
  readonly retains: boolean;
  readonly members: readonly Member[];
}

/** `refused`: no such action is open. `refused-on-retry`: likewise, but an earlier try may be what closed it. */
export type Answer = 'accepted' | 'refused' | 'refused-on-retry';

export const isGroupMissing = (error: unknown) => isError(error, 'ValidationError', /not found|does not exist/i);
export const isHookMissing = (error: unknown) => isError(error, 'ValidationError', /^No Lifecycle Hook found/i);

async function answerOf(call: Promise<unknown>): Promise<Answer> {
  try {
    await call;
    return 'accepted';
  } catch (error) {
    const closed = isError(error, 'ValidationError', /^No active Lifecycle Action found/i);
    if (!closed && !isGroupMissing(error) && !isHookMissing(error)) throw error;
    return hadNoEffect(error) ? 'refused' : 'refused-on-retry';
  }
}

const memberOf = ({ InstanceId = '', LifecycleState }: Instance): Member => ({
  instanceId: InstanceId,
  state: LifecycleState ?? '',
});

/** Auto Scaling groups, their instances, and the lifecycle actions of our own hook. */
export function groupsApi(config: ClientConfig, hook: string) {
  const client = lazyClient(AutoScalingClient, 'autoscaling', config);

  // Actions are named by instance, not by token: no call returns the token of an event that was lost.
  const action = (group: string, instanceId: string) => ({
    AutoScalingGroupName: group,
    LifecycleHookName: hook,
    InstanceId: instanceId,
  });

  const warmPoolOf = (name: string) =>
    collect(paginateDescribeWarmPool({ client: client() }, { AutoScalingGroupName: name }), (page) => page.Instances);

  async function describe(input: DescribeAutoScalingGroupsCommandInput): Promise<Group[]> {
    const pages = paginateDescribeAutoScalingGroups({ client: client(), pageSize: 100 }, input);
    const groups: Group[] = [];
    for (const group of await collect(pages, (page) => page.AutoScalingGroups)) {
      const name = group.AutoScalingGroupName ?? '';
      const warm = input.IncludeInstances && group.WarmPoolConfiguration ? await warmPoolOf(name) : [];
      groups.push({
        name,
        arn: group.AutoScalingGroupARN ?? '',
        tags: tagsOf(group.Tags),
        targetGroups: group.TargetGroupARNs ?? [],
        classicLoadBalancers: group.LoadBalancerNames ?? [],
        retains: group.InstanceLifecyclePolicy?.RetentionTriggers?.TerminateHookAbandon === 'retain',
        members: [...(group.Instances ?? []), ...warm].map(memberOf),
      });
    }
    return groups;
  }

  return {
    client,

    tagged: () => describe({ Filters: [{ Name: 'tag-key', Values: [WORKLOAD_TAG] }], IncludeInstances: true }),

    named: async (name: string, { withMembers = false } = {}): Promise<Group | undefined> =>
      (await describe({ AutoScalingGroupNames: [name], IncludeInstances: withMembers }))[0],

    async membership(instanceId: string) {
      const pages = paginateDescribeAutoScalingInstances({ client: client() }, { InstanceIds: [instanceId] });
      const [found] = await collect(pages, (page) => page.AutoScalingInstances);
      return (
        found && {
          group: found.AutoScalingGroupName ?? '',
          state: found.LifecycleState ?? '',
          launchTemplateVersion: found.LaunchTemplate?.Version,
        }
      );
    },

    heartbeat: (group: string, instanceId: string) =>
      answerOf(client().send(new RecordLifecycleActionHeartbeatCommand(action(group, instanceId)))),

    complete: (group: string, instanceId: string, result: Result) =>
      answerOf(
        client().send(
          new CompleteLifecycleActionCommand({ ...action(group, instanceId), LifecycleActionResult: result }),
        ),
      ),
  };
}

export type GroupsApi = ReturnType<typeof groupsApi>;
