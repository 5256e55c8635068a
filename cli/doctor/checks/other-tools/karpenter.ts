/** Karpenter's nodes are in no Auto Scaling group. It meets ours through its controller's pods, or through its tags. */
import { spellDuration } from '../../../../lambdas/core/duration';
import type { Ec2Instance } from '../../../../lambdas/aws/instances';
import { nameOf } from '../../../../lambdas/clusters/eks/pods';
import { advice, type Check, finding, type Finding, some } from '../../../troubleshooting/check';
import { containerOf, type Pod } from '../../kubernetes';
import type { Site } from '../../site';
import { isEks, readCluster, takesPods } from '../eks';

const NODE_POOL = 'karpenter.sh/nodepool';
/** Karpenter lists its instances by these, and by a tag that names the cluster. */
const OWNER_TAGS = [NODE_POOL, 'karpenter.k8s.aws/ec2nodeclass'];

const isController = (pod: Pod) => !!containerOf(pod, 'karpenter/controller', 'karpenter');

function judgeTags(instances: readonly Ec2Instance[]): Finding | undefined {
  const tagged = instances.filter(({ tags }) => OWNER_TAGS.every((key) => tags.has(key)));
  if (tagged.length === 0) return undefined;
  return finding(
    `Karpenter's tags ${OWNER_TAGS.join(' and ')} are on ${some(tagged.map(({ instanceId }) => instanceId))}. Karpenter treats an instance of its cluster with those tags as its own. If the instance has no NodeClaim, Karpenter terminates it without evicting its pods. It does so through EC2, so no hook holds the instance, and the deadline, waitFor, annotations and retain guarantee nothing.`,
    'Remove those tags from the instances, the group and its launch template. If Karpenter launched the instance, detach it from the group instead.',
  );
}

async function judgeController(site: Site): Promise<Finding[]> {
  const { nodes, pods, ownPods } = await readCluster(site);
  const own = ownPods.filter(isController);
  if (own.length === 0) return [];
  // Its chart keeps the controller off Karpenter's own nodes, and to one pod on a node.
  const taken = new Set(pods.filter(isController).map(({ spec }) => spec.nodeName));
  const hasRoom = nodes.some(
    (node) => takesPods(node) && !node.metadata.labels?.[NODE_POOL] && !taken.has(node.metadata.name),
  );
  const story = `Karpenter's controller runs on this group (${some(own.map(nameOf))}). Karpenter has no hook here and drains only nodes that it launched, also on an event from its interruption queue. asg-drain evicts these nodes' pods, the controller among them, and its deadline of ${spellDuration(site.plan.deadlineSeconds)}, waitFor, annotations and retain apply as usual.`;
  return [
    hasRoom
      ? advice(story, "Keep a node that is not Karpenter's free for the controller, as there is now.")
      : advice(
          `${story} No other node can take the controller, and Karpenter launches none for it, so its disruption budget can hold a second drain to the deadline.`,
          "Outside Karpenter's own nodes, keep one node more than the controller has replicas. Or have the group launch a replacement before it terminates an instance.",
        ),
  ];
}

export const karpenter: Check<Site> = {
  name: 'karpenter',
  appliesTo: isEks,
  run: async (site) => judgeTags(await site.instances()) ?? judgeController(site),
};
