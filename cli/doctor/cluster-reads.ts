/** What `doctor` reads of a whole cluster or VPC. Each is read once, however many groups share it. */
import {
  type ContainerInstance,
  DescribeContainerInstancesCommand,
  ECSClient,
  paginateListContainerInstances,
} from '@aws-sdk/client-ecs';
import { chunks, type ClientConfig, collect, lazyClient } from '../../lambdas/aws/client';
import { kubernetesApi, KubernetesError } from '../../lambdas/clusters/eks/api';
import type { Runtime } from '../../lambdas/runtime';
import { inBatches } from '../account/batches';
import { targetGroupReads } from '../troubleshooting/target-groups';
import type { DisruptionBudget, Node, Pod } from './kubernetes';

function onceEach<Value>(read: (key: string) => Value) {
  const known = new Map<string, Value>();
  return (key: string) => known.get(key) ?? known.set(key, read(key)).get(key)!;
}

export function clusterReads(clientConfig: ClientConfig, tls: Runtime['tls']) {
  // It signs in as the operator, since the coordinator's role may not read budgets.
  const kubernetes = onceEach((cluster) => kubernetesApi({ clientConfig, tls }, cluster));
  const ecs = lazyClient(ECSClient, 'ecs', clientConfig);

  const listOf = <Item>(path: string, query: Record<string, string> = {}) =>
    onceEach(async (cluster) => {
      try {
        return (await kubernetes(cluster).list<Item>(path, query)).items;
      } catch (error) {
        if (!(error instanceof KubernetesError) || error.name !== 'Unauthorized') throw error;
        const remedy = 'use a --profile whose EKS access entry allows that';
        throw new Error(
          `Your credentials are not allowed to list ${path.split('/').at(-1)} in ${cluster}: ${remedy}.`,
          {
            cause: error,
          },
        );
      }
    });

  async function activeHosts(cluster: string): Promise<ContainerInstance[]> {
    const pages = paginateListContainerInstances({ client: ecs() }, { cluster, status: 'ACTIVE' });
    const arns = await collect(pages, (page) => page.containerInstanceArns);
    const replies = await inBatches(chunks(arns, 100), (containerInstances) =>
      ecs().send(new DescribeContainerInstancesCommand({ cluster, containerInstances })),
    );
    return replies.flatMap((reply) => reply.containerInstances ?? []);
  }

  return {
    nodes: listOf<Node>('/api/v1/nodes'),
    /** Those that have not finished. */
    pods: listOf<Pod>('/api/v1/pods', { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' }),
    budgets: listOf<DisruptionBudget>('/apis/policy/v1/poddisruptionbudgets'),
    activeHosts: onceEach(activeHosts),
    ipTargets: onceEach(targetGroupReads(clientConfig).ipTargetsIn),
  };
}
