import { isInstance, isReady } from '../../../lambdas/clusters/eks/nodes';
import { nameOf } from '../../../lambdas/clusters/eks/pods';
import { finding, type Finding } from '../../troubleshooting/check';
import type { Node, Pod } from '../kubernetes';
import type { Site } from '../site';

export const isEks = ({ plan }: Site) => plan.cluster?.kind === 'eks';
export const takesPods = (node: Node) => isReady(node) && !node.spec.unschedulable;

/** The cluster's nodes and pods, and those pods that are on the group's instances. */
export async function readCluster({ clusters, plan, serving }: Site) {
  const { name } = plan.cluster!;
  const [nodes, pods] = [await clusters.nodes(name), await clusters.pods(name)];
  const own = nodes.filter((node) => serving.some((id) => isInstance(node, id)));
  if (own.length === 0)
    throw new Error(`No instance of the group was found in the cluster ${name}. Check the workload's cluster.`);
  const ownNames = new Set<string | undefined>(own.map(({ metadata }) => metadata.name));
  return { nodes, pods, ownPods: pods.filter(({ spec }) => ownNames.has(spec.nodeName)) };
}

const isUnplaced = ({ status }: Pod) => status?.conditions?.some(({ reason }) => reason === 'Unschedulable');

export async function eksShortage({ clusters, serving }: Site, cluster: string): Promise<string | undefined> {
  if (serving.length > 0 && (await clusters.nodes(cluster)).filter(takesPods).length < 2)
    return `${cluster} has no second node to take pods.`;
  const unplaced = (await clusters.pods(cluster)).find(isUnplaced);
  return unplaced && `${cluster} already has no room for the pod ${nameOf(unplaced)}.`;
}

export async function frozenBudgets({ clusters }: Site, cluster: string): Promise<Finding[]> {
  return (await clusters.budgets(cluster)).flatMap(({ metadata: { namespace, name }, status }) => {
    if (!status?.expectedPods || status.desiredHealthy < status.expectedPods) return [];
    return finding(
      `The disruption budget ${namespace}/${name} needs ${status.desiredHealthy} of ${status.expectedPods} pods, so it never allows an eviction.`,
      'Add a replica, lower its minAvailable, or raise its maxUnavailable.',
    );
  });
}
