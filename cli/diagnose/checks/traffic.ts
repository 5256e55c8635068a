/** Why a draining instance still gets traffic. */
import { WORKLOAD_TAG } from '../../../lambdas/core/names';
import { isDrain, lateWork, stepOf } from '../../../lambdas/core/record';
import { awsCommand } from '../../account/command-line';
import { clockTime } from '../../account/progress';
import { trafficEndOf } from '../../troubleshooting/node';
import { doctor, endedCleanly, onInstance, type Diagnosis } from './common';

export const otherTargetGroup: Diagnosis = ({ openTargets, record, options }) => {
  const [first] = openTargets;
  if (!first || !record) return undefined;
  return {
    cause: 'The instance is still registered in a target group from which the drain did not deregister it.',
    evidence: openTargets.map(({ arn, id, port, state }) => `${id}:${port} is ${state} in ${arn}`),
    keys: ['targetGroups'],
    advice: `Deregister it now. For later drains, tag the target group ${WORKLOAD_TAG}=${record.plan.name}.`,
    next: awsCommand(
      options,
      'elbv2',
      'deregister-targets',
      '--target-group-arn',
      first.arn,
      '--targets',
      `Id=${first.id},Port=${first.port}`,
    ),
  };
};

export const stillDiscoverable: Diagnosis = ({ services, options }) => {
  const [first] = services;
  if (!first) return undefined;
  return {
    cause: 'Cloud Map still offers the instance to clients.',
    evidence: services.map((id) => `It is registered in the service ${id}`),
    keys: ['cloudMapServices'],
    advice: "Add the service to the workload's cloudMapServices.",
    next: awsCommand(options, 'servicediscovery', 'list-instances', '--service-id', first),
  };
};

export const settleTooLong: Diagnosis = (evidence) => {
  const { record } = evidence;
  if (!isDrain(record) || !trafficEndOf(record) || stepOf(record, 'Settle')?.status !== 'expired') return undefined;
  return {
    cause: 'Time ran out while traffic could still arrive.',
    evidence: [
      `Traffic could arrive until ${clockTime(trafficEndOf(record))}, and the deadline was ${clockTime(record.deadlineAt)}`,
    ],
    keys: ['deadline', 'settle'],
    advice: 'Raise deadline, or set a shorter settle if your load balancer allows it.',
    next: doctor(evidence),
  };
};

export const lateTraffic: Diagnosis = (evidence) => {
  const { record, openTargets, services } = evidence;
  if (!isDrain(record) || record.settleUntil === undefined || record.plan.cluster) return undefined;
  // A worker rightly fetches jobs until it is told to stop.
  const admissionEndedAt = record.steps.find(({ name }) => name === 'StopAdmission')?.endedAt ?? 0;
  const closedAt = Math.max(record.settleUntil, admissionEndedAt);
  const rise = lateWork({ ...record, settleUntil: closedAt });
  if (rise === 0 || openTargets.length + services.length > 0) return undefined;
  return {
    harmless: endedCleanly(evidence),
    cause: 'New work arrived after the instance had been deregistered and the settle time had passed.',
    evidence: [`Active work rose by at least ${rise} after ${clockTime(closedAt)}`],
    keys: ['settle'],
    advice:
      'The usual causes are keep-alive connections, cached DNS answers and clients that call the instance directly. Have the app send `Connection: close` while it drains, or raise settle.',
    next: onInstance(evidence, 'show'),
  };
};
