import type { LaunchOptions, Stage } from '../stage/stage';

export const DEREGISTRATION_DELAY_SECONDS = 2;

/** The local load balancer sends late requests for a second, so this stands in for the 30 s of a real one. */
export const SHORT_SETTLE = '3s';

const SIZE = 3;

/** Three instances of a workload behind an attached target group. The first is the one to take away. */
export async function webFleet(stage: Stage, workload: string, launch: LaunchOptions) {
  const balancer = stage.cloud.addTargetGroup({
    name: 'web',
    delaySeconds: DEREGISTRATION_DELAY_SECONDS,
    lateTrafficSeconds: 1,
  });
  const group = stage.addGroup(workload, { targetGroups: [balancer] });
  const [leaver] = await Promise.all(Array.from({ length: SIZE }, () => stage.launch(group, launch)));
  return { group, leaver: leaver!, destinations: () => stage.behind(balancer) };
}
