import type { Cluster, ClusterAccess } from '../cluster';
import { isForbidden, kubernetesApi } from './api';
import { emptyNode, followAwaitedPods, readHolders } from './empty';
import { isInstance, isReady, type Node, nodePath } from './nodes';
import { type KubeService, trafficOf, unknownTraffic } from './services';

const OUT_OF_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

export function eksCluster(runtime: ClusterAccess, name: string): Cluster {
  const api = kubernetesApi(runtime, name);
  const setCordon = (node: string, on: boolean) =>
    api.call<Node>('PATCH', nodePath(node), {
      metadata: { labels: { [OUT_OF_LOAD_BALANCERS]: on ? 'asg-drain' : null } },
      spec: { unschedulable: on },
    });

  return {
    sendsEvents: false,

    async find({ instanceId, privateDnsName }) {
      const isOurs = (node?: Node) => node && isInstance(node, instanceId);
      // Nodes cannot be selected by provider id, so the usual name is tried before the whole list.
      const likely = privateDnsName ? await api.get<Node>(nodePath(privateDnsName)) : undefined;
      return (isOurs(likely) ? likely : (await api.list<Node>('/api/v1/nodes', {})).items.find(isOurs))?.metadata.name;
    },

    async cordon(node, named) {
      const bootId = (await setCordon(node, true)).status?.nodeInfo?.bootID;
      return { bootId, ...(await followAwaitedPods(api, node, named)) };
    },

    async ownTraffic(cordonedAt, note) {
      try {
        return trafficOf((await api.list<KubeService>('/api/v1/services', {})).items, cordonedAt);
      } catch (error) {
        // No retry would mend a missing permission, and the pods must move all the same.
        if (!isForbidden(error)) throw error;
        note(error);
        return unknownTraffic(cordonedAt);
      }
    },

    empty: (node, terms) => emptyNode(api, node, terms),

    holders: (node, terms) => readHolders(api, node, terms),

    async admit(name, returning) {
      const node = returning ? await setCordon(name, false) : await api.get<Node>(nodePath(name));
      return node && isReady(node) ? undefined : `the node ${name} is not Ready`;
    },
  };
}
