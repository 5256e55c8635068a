/** Why a refresh raises errors. */
import { inService, unitsOf } from '../../../lambdas/reconcile/replacement-rules';
import { onGroup, type Diagnosis } from './common';

export const replacementsUnhealthy: Diagnosis = (evidence) => {
  const { refresh, group, groupTargets } = evidence;
  if (!refresh || !group) return undefined;
  const isDuring = (at?: Date) =>
    Number(at) >= Number(refresh.StartTime) && Number(at) <= Number(refresh.EndTime ?? Infinity);
  const launches = group.activities.filter(
    ({ Description, StartTime }) => Description?.startsWith('Launching') && isDuring(StartTime),
  );
  const isNew = (id = '') => launches.some(({ Description }) => Description?.includes(id));
  const serving = group.members.filter(({ instanceId, state }) => state === 'InService' && isNew(instanceId));
  const lines = [
    ...launches
      .filter(({ StatusCode }) => StatusCode === 'Failed' || StatusCode === 'Cancelled')
      .map((one) => `${one.Description}: ${one.StatusMessage}`),
    ...serving.filter(({ healthy }) => !healthy).map(({ instanceId }) => `Auto Scaling finds ${instanceId} unhealthy`),
    ...groupTargets
      .filter(({ id, state }) => state === 'unhealthy' && serving.some(({ instanceId }) => instanceId === id))
      .map(({ id, arn, reason }) => `${id} is unhealthy in ${arn}: ${reason}`),
  ];
  if (lines.length === 0) return undefined;
  return {
    cause: "The refresh's replacements are not healthy.",
    evidence: [
      `The refresh is ${refresh.Status}${refresh.StatusReason ? `: ${refresh.StatusReason}` : ''}`,
      ...lines.slice(0, 10),
    ],
    keys: ['launch.ready'],
    advice:
      "Cancel the refresh, and fix the new version. To make a refresh wait until each new instance is healthy, use the ELB health check type or the workload's launch.ready.",
    next: onGroup(evidence, refresh.EndTime ? 'describe-instance-refreshes' : 'cancel-instance-refresh'),
  };
};

export const refreshLowersCapacity: Diagnosis = (evidence) => {
  const { refresh, group } = evidence;
  const percentage = refresh?.Preferences?.MinHealthyPercentage;
  if (!refresh || !group || percentage === undefined || percentage >= 100) return undefined;
  // A replacement needs the old instance's volume, so it cannot be launched first.
  if (evidence.record?.plan.volume) return undefined;
  const units = unitsOf(inService(group));
  return {
    harmless: !!refresh.EndTime || units > group.desired / 2,
    cause: 'The refresh takes instances away before their replacements serve, so the other instances carry more load.',
    evidence: [
      `MinHealthyPercentage is ${percentage}`,
      !refresh.EndTime && `The capacity in service is ${units}, and the desired capacity is ${group.desired}`,
    ],
    advice:
      'With MinHealthyPercentage 100 and a MaxHealthyPercentage above it, a refresh launches each replacement before it terminates the old instance.',
    next: onGroup(evidence, 'describe-instance-refreshes'),
  };
};
