/** What Auto Scaling knows of the instance's group. */
import {
  DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshesCommand,
  DescribeScalingActivitiesCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Account } from '../../account';

export async function readGroup({ groups, hooks, registry }: Account, AutoScalingGroupName: string) {
  const client = groups.client();
  const { AutoScalingGroups: [group] = [] } = await client.send(
    new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [AutoScalingGroupName] }),
  );
  if (!group) return undefined;
  const [allHooks, attachment, { Activities = [] }, { InstanceRefreshes = [] }] = await Promise.all([
    hooks.list(AutoScalingGroupName),
    registry.attachment(AutoScalingGroupName),
    client.send(new DescribeScalingActivitiesCommand({ AutoScalingGroupName })),
    client.send(new DescribeInstanceRefreshesCommand({ AutoScalingGroupName, MaxRecords: 10 })),
  ]);
  return {
    name: AutoScalingGroupName,
    isAttached: attachment !== undefined,
    hooks: [...(allHooks ?? [])].map(([name, settings]) => ({ name, ...settings })),
    isPaused: !!group.SuspendedProcesses?.some(({ ProcessName }) => ProcessName === 'Terminate'),
    desired: group.DesiredCapacity ?? 0,
    members: group.Instances ?? [],
    targetGroups: group.TargetGroupARNs ?? [],
    /** Newest first, as are the refreshes. */
    activities: Activities,
    refreshes: InstanceRefreshes,
  };
}
