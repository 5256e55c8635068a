import {
  CreateOrUpdateTagsCommand,
  DeleteLifecycleHookCommand,
  DeleteTagsCommand,
  DescribeLifecycleHooksCommand,
  PutLifecycleHookCommand,
  UpdateAutoScalingGroupCommand,
  type AutoScalingClient,
} from '@aws-sdk/client-auto-scaling';
import { RESTORE_POLICY_TAG } from '../core/names';
import type { Result } from '../core/record';
import { isGroupMissing, isHookMissing } from './groups';

export interface HookSettings {
  readonly timeoutSeconds?: number;
  readonly defaultResult?: string;
}

/** What attaching changes on a group: our hook, and the retention policy. */
export function hooksApi(client: () => AutoScalingClient, hook: string) {
  const marker = (group: string) => ({
    ResourceId: group,
    ResourceType: 'auto-scaling-group',
    Key: RESTORE_POLICY_TAG,
  });

  const setPolicy = (group: string, onAbandon: 'retain' | 'terminate') =>
    client().send(
      new UpdateAutoScalingGroupCommand({
        AutoScalingGroupName: group,
        InstanceLifecyclePolicy: { RetentionTriggers: { TerminateHookAbandon: onAbandon } },
      }),
    );

  return {
    /** The group's hooks by name, or undefined if the group does not exist. */
    async list(group: string): Promise<Map<string, HookSettings> | undefined> {
      try {
        const { LifecycleHooks = [] } = await client().send(
          new DescribeLifecycleHooksCommand({ AutoScalingGroupName: group }),
        );
        return new Map(
          LifecycleHooks.map((found) => [
            found.LifecycleHookName ?? '',
            { timeoutSeconds: found.HeartbeatTimeout, defaultResult: found.DefaultResult },
          ]),
        );
      } catch (error) {
        if (isGroupMissing(error)) return undefined;
        throw error;
      }
    },

    async put(group: string, settings: { timeoutSeconds: number; defaultResult: Result }) {
      await client().send(
        new PutLifecycleHookCommand({
          AutoScalingGroupName: group,
          LifecycleHookName: hook,
          LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
          HeartbeatTimeout: settings.timeoutSeconds,
          DefaultResult: settings.defaultResult,
        }),
      );
    },

    async remove(group: string) {
      try {
        await client().send(new DeleteLifecycleHookCommand({ AutoScalingGroupName: group, LifecycleHookName: hook }));
      } catch (error) {
        if (!isHookMissing(error) && !isGroupMissing(error)) throw error;
      }
    },

    async turnRetentionOn(group: string) {
      const tag = { ...marker(group), Value: 'terminate', PropagateAtLaunch: false };
      await client().send(new CreateOrUpdateTagsCommand({ Tags: [tag] }));
      await setPolicy(group, 'retain');
    },

    async restoreRetention(group: string) {
      await setPolicy(group, 'terminate');
      await client().send(new DeleteTagsCommand({ Tags: [marker(group)] }));
    },
  };
}
