import {
  CancelInstanceRefreshCommand,
  SetDesiredCapacityCommand,
  SuspendProcessesCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  type AutoScalingClient,
} from '@aws-sdk/client-auto-scaling';
import { tolerate } from './errors';

/** The calls that change which instances a group has. */
export function capacityApi(client: () => AutoScalingClient) {
  return {
    /** Through the group, so that its hooks run. Unless it shrinks, the group launches a replacement. */
    async terminate(InstanceId: string, { shrink }: { shrink: boolean }) {
      await client().send(
        new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: shrink }),
      );
    },

    async setDesired(AutoScalingGroupName: string, DesiredCapacity: number) {
      await client().send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity }));
    },

    /** False if none was under way. */
    async cancelRefresh(AutoScalingGroupName: string): Promise<boolean> {
      const cancelled = await client()
        .send(new CancelInstanceRefreshCommand({ AutoScalingGroupName }))
        .catch(tolerate('ActiveInstanceRefreshNotFoundFault'));
      return cancelled !== undefined;
    },

    async suspendTermination(AutoScalingGroupName: string) {
      await client().send(new SuspendProcessesCommand({ AutoScalingGroupName, ScalingProcesses: ['Terminate'] }));
    },
  };
}
