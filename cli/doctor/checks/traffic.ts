import { holdsSettle } from '../../../config/budget';
import { spellDuration } from '../../../lambdas/core/duration';
import { advice, type Check, finding, type Finding, notChecked, some } from '../../troubleshooting/check';
import type { Site } from '../site';

const ADD_LAUNCH = 'Add launch: {} to the workload, or attach the target group to the group.';

type TargetGroup = Awaited<ReturnType<Site['targetGroups']>>['found'][number];

const ofEachTargetGroup = (
  name: string,
  judge: (one: TargetGroup, site: Site) => Finding | Finding[],
): Check<Site> => ({
  name,
  run: async (site) => (await site.targetGroups()).found.flatMap((one) => judge(one, site)),
});

export const deadline = ofEachTargetGroup('deadline', ({ name, attached, delaySeconds, settleSeconds }, { plan }) => {
  const leftSeconds = settleSeconds - (attached ? delaySeconds : 0);
  if (leftSeconds <= 0 || holdsSettle(plan.budget, leftSeconds)) return [];
  return finding(
    `${name} may send traffic for ${spellDuration(leftSeconds)} of a drain, which has only ${spellDuration(plan.budget.workSeconds)} for work in all.`,
    'Raise deadline, or set a shorter settle.',
  );
});

export const deregistrationDelay = ofEachTargetGroup('deregistration-delay', (one, { plan }) => {
  const { name, attached, isHttp, delaySeconds, settleSeconds } = one;
  const delay = `The deregistration delay of ${name} is ${spellDuration(delaySeconds)}`;
  if (isHttp && delaySeconds < settleSeconds) {
    // The app serves on for the rest of settle, but with no delay the load balancer waits for no request at all.
    return (delaySeconds === 0 ? finding : advice)(
      `${delay}, so it ends while requests may still arrive, for ${spellDuration(settleSeconds)}.`,
      'Raise deregistration_delay.timeout_seconds to that time plus your longest request.',
    );
  }
  // Auto Scaling waits out an attached one's delay before the deadline begins.
  if (attached || delaySeconds <= plan.deadlineSeconds) return [];
  return finding(
    `${delay}, but a drain ends every request within ${spellDuration(plan.deadlineSeconds)}.`,
    'Raise deadline if requests take that long. Otherwise lower deregistration_delay.timeout_seconds.',
  );
});

export const connectionTermination = ofEachTargetGroup('nlb-connections', (one) => {
  const { name, attached, cutsConnections, hasConnections, delaySeconds, settleSeconds } = one;
  if (!cutsConnections || !hasConnections || (!attached && delaySeconds > settleSeconds)) return [];
  return finding(
    `The NLB target group ${name} cuts its connections ${spellDuration(delaySeconds)} after deregistration, before the app is told to stop taking work.`,
    'Set deregistration_delay.connection_termination.enabled to false.',
  );
});

async function judgeRegistration({ elb, group, serving, lastInstances }: Site, { arn, name, vpcId }: TargetGroup) {
  if (serving.length === 0) return notChecked(`No instance is in service to look for in ${name}.`);
  const sample = await lastInstances();
  const near = sample.filter((instance) => instance.vpcId === vpcId);
  if (near.length === 0) return [];
  if (group.hasWarmPool)
    return finding(`Nothing registers an instance in ${name} when it first leaves the warm pool.`, ADD_LAUNCH);
  const listed = await Promise.all(near.map((instance) => elb.isRegistered(arn, instance)));
  const absent = near.filter((_, index) => !listed[index]).map(({ instanceId }) => instanceId);
  return absent.length > 0
    ? finding(`${name} is not attached to the group, and nothing has registered ${some(absent)} in it.`, ADD_LAUNCH)
    : advice(
        `Neither the group nor the coordinator registers new instances in ${name}.`,
        `${ADD_LAUNCH} If another tool registers them, nothing needs to change.`,
      );
}

export const registration: Check<Site> = {
  name: 'registration',
  async run(site) {
    const { found, missing } = await site.targetGroups();
    // A cluster's own controller registers its tasks and pods.
    const unserved = site.plan.launch.always || site.plan.cluster ? [] : found.filter(({ attached }) => !attached);
    return [
      ...missing.map((arn) =>
        finding(`The target group ${arn} does not exist.`, 'Remove it from the workload or group.'),
      ),
      ...(await Promise.all(unserved.map((one) => judgeRegistration(site, one)))).flat(),
    ];
  },
};
