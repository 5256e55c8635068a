/** A load balancer learns that a pod is leaving only once it is evicted, so the pod itself must outlast its traffic. */
import { spellDuration } from '../../../lambdas/core/duration';
import { podFilters } from '../../../lambdas/clusters/eks/filters';
import { controllerOf, isStopping, nameOf } from '../../../lambdas/clusters/eks/pods';
import { DEFAULT_SETTLE_SECONDS } from '../../../lambdas/core/settle';
import type { NamedWork } from '../../../lambdas/core/workload';
import { type Check, finding, type Finding, notChecked, some } from '../../troubleshooting/check';
import { canonical } from '../../../lambdas/aws/instances';
import type { Container, Pod } from '../kubernetes';
import type { Site } from '../site';
import { isEks, readCluster } from './eks';

const DEFAULT_GRACE_SECONDS = 30;
/** A command that begins with a sleep of so many seconds, directly or in a shell, and what follows it. */
const LEADING_SLEEP = /^(?:\S*sh -\w*c\s+)?(?:\S*\/)?sleep (\d+)s?\s*((?:;|&&|\n).*)?$/s;

/** How long preStop surely delays the stop signal, and whether it may do so for longer. */
function delayOf({ lifecycle: { preStop } = {} }: Container) {
  if (!preStop || preStop.sleep) return { seconds: preStop?.sleep?.seconds ?? 0, mayBeLonger: false };
  const [, seconds, rest] = LEADING_SLEEP.exec(preStop.exec?.command?.join(' ').trim() ?? '') ?? [];
  return { seconds: Number(seconds ?? 0), mayBeLonger: seconds === undefined || rest !== undefined };
}

/** A pod need not declare its ports. One on the host's network shares its address, so only a declared port counts. */
function containersOn({ spec: { containers = [], hostNetwork } }: Pod, port?: number) {
  const declaring = containers.filter(({ ports }) => ports?.some(({ containerPort }) => containerPort === port));
  return declaring.length > 0 || hostNetwork ? declaring : containers;
}

function judgeLeftPod(pod: Pod, named: NamedWork): Finding | undefined {
  const filters = podFilters({ named, cordonedAt: Infinity, earlier: {}, now: Date.now() });
  const { name, treatment } = filters.find((filter) => filter.matches(pod))!;
  if (treatment !== 'leave') return undefined;
  return finding(
    `A drain does not evict the pod, which matches the filter ${name}, so it is still a target when its instance is terminated.`,
    name === 'daemon-set'
      ? `Add ${pod.metadata.namespace}/${controllerOf(pod)!.name}-* to the workload's stopLast.`
      : "Run the app in a pod that a drain evicts, such as a Deployment's, and do not name that pod in the workload's leave.",
  );
}

/** Says why a pod would stop sooner than `trafficSeconds` after its eviction, if it would. */
export function judgeTarget(pod: Pod, port: number | undefined, trafficSeconds: number, named: NamedWork) {
  const containers = containersOn(pod, port);
  if (containers.length === 0) return undefined;
  const left = judgeLeftPod(pod, named);
  if (left) return left;

  const delays = containers.map(delayOf);
  const delaySeconds = Math.max(...delays.map(({ seconds }) => seconds));
  const graceSeconds = pod.spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  const traffic = `Traffic can arrive for ${spellDuration(trafficSeconds)} after an eviction`;
  const neededSeconds = Math.max(delaySeconds, trafficSeconds);
  const grace = `terminationGracePeriodSeconds to ${neededSeconds} plus the time that the app needs to stop`;
  const isShort = delaySeconds < trafficSeconds;
  const remedy = isShort
    ? `Give the container lifecycle: { preStop: { sleep: { seconds: ${trafficSeconds} } } }, and set ${grace}.`
    : `Set ${grace}.`;
  if (isShort && !delays.some(({ mayBeLonger }) => mayBeLonger)) {
    const delay = delaySeconds > 0 ? `preStop waits only ${spellDuration(delaySeconds)}` : 'it has no preStop delay';
    return finding(`${traffic}, but ${delay}.`, remedy);
  }
  if (graceSeconds <= neededSeconds) {
    const fault = `its grace period of ${spellDuration(graceSeconds)} does not cover a preStop of ${spellDuration(neededSeconds)} and the app's stop`;
    return finding(`${traffic}, and ${fault}.`, remedy);
  }
  return isShort
    ? notChecked(`${traffic}, and how long its preStop takes cannot be read.`, 'Confirm that it takes that long.')
    : undefined;
}

export const ipTargets: Check<Site> = {
  name: 'ip-targets',
  appliesTo: isEks,
  async run(site) {
    const { plan, clusters } = site;
    const { ownPods } = await readCluster(site);
    const vpcId = (await site.instances()).find((instance) => instance.vpcId)?.vpcId;
    if (!vpcId) return notChecked("EC2 did not give the VPC of the group's instances.");
    const [targetsAt, { found: closedByDrain }] = await Promise.all([clusters.ipTargets(vpcId), site.targetGroups()]);

    // The replicas of one workload share a fault, and get one note.
    const faults = new Map<string, { fault: Finding; targetGroup: string; pods: Set<string> }>();
    for (const pod of ownPods.filter((one) => one.status?.podIP && !isStopping(one))) {
      for (const { arn, name, port, kind } of targetsAt.get(canonical(pod.status!.podIP!)) ?? []) {
        if (pod.spec.hostNetwork && closedByDrain.some((one) => one.arn === arn)) continue;
        const fault = judgeTarget(pod, port, plan.settleSeconds ?? DEFAULT_SETTLE_SECONDS[kind], plan.cluster!);
        if (!fault) continue;
        const key = `${arn} ${fault.cause} ${fault.advice}`;
        if (!faults.has(key)) faults.set(key, { fault, targetGroup: name, pods: new Set() });
        faults.get(key)!.pods.add(nameOf(pod));
      }
    }
    return [...faults.values()].map(({ fault, targetGroup, pods }) => ({
      ...fault,
      cause: `${pods.size > 1 ? 'Each of ' : ''}${some([...pods])} is an IP target of ${targetGroup}. ${fault.cause}`,
    }));
  },
};
