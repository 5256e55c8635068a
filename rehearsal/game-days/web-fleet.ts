import { WORKLOAD_TAG } from '../../lambdas/core/names';
import type { LaunchOptions } from '../stage/live-instance';
import type { LaunchTemplate, Stage } from '../stage/stage';
import type { Trigger } from './triggers';

const DEREGISTRATION_DELAY_SECONDS = 2;

/** The local load balancer sends late requests for a second, so this stands in for the 30 s of a real one. */
export const SHORT_SETTLE = '3s';

export interface FleetOptions {
  readonly trigger?: Trigger;
  readonly size?: number;
  /** With the coordinator, the target group is tagged with the workload in place of being attached. */
  readonly tagged?: boolean;
  /** What sets the instances that are there from the start apart from new ones. */
  readonly atFirst?: Partial<LaunchOptions>;
}

export const deregistrationDelaySeconds = (trigger?: Trigger) =>
  trigger?.deregistrationDelaySeconds ?? DEREGISTRATION_DELAY_SECONDS;

/** Instances of a workload behind a target group. The first is the one to take away. */
export async function webFleet(stage: Stage, workload: string, template: LaunchTemplate, options: FleetOptions) {
  const { trigger, size = 3, atFirst } = options;
  const tagged = options.tagged && stage.hasCoordinator;
  const balancer = stage.cloud.addTargetGroup({
    name: 'web',
    delaySeconds: deregistrationDelaySeconds(trigger),
    lateTrafficSeconds: 1,
    tags: tagged ? { [WORKLOAD_TAG]: workload } : {},
  });
  const targetGroups = tagged ? [] : [balancer];
  const group = stage.addGroup(workload, template, { targetGroups, ...trigger?.groupOptions?.(stage) });
  const first = await Promise.all(
    Array.from({ length: size }, () => stage.addInstance(group, { ...template, ...atFirst })),
  );
  for (const { instance } of first) balancer.register(instance);
  return { group, first, leaver: first[0]!, destinations: () => stage.behind(balancer) };
}
