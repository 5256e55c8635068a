/** Makes nodes, pods and budgets, and writes what their kubelets and controllers would. */
import { randomUUID } from 'node:crypto';
import type { Kubernetes } from './kubernetes';

export const PODS = '/api/v1/namespaces/default/pods';
const BUDGETS = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
const ZONE_LABEL = 'topology.kubernetes.io/zone';
const READY = [{ type: 'Ready', status: 'True' }];

export function objectsOf(server: Kubernetes) {
  const setStatus = (path: string, status: object) => server.call('PATCH', `${path}/status`, { status });
  const setNodeStatus = (name: string, status: object) => setStatus(`/api/v1/nodes/${name}`, status);

  return {
    setNodeStatus,
    node: (name: string) => server.call('GET', `/api/v1/nodes/${name}`),
    pod: (name: string) => server.call('GET', `${PODS}/${name}`),

    async addNode(name: string, { instanceId = 'i-0ffffffffffffffff', zone = 'us-east-1a' } = {}) {
      await server.call('POST', '/api/v1/nodes', {
        metadata: { name, labels: { [ZONE_LABEL]: zone } },
        spec: { providerID: `aws:///${zone}/${instanceId}` },
        status: { conditions: READY },
      });
      return name;
    },

    /** Its `app` label is its name, less any number. */
    async addPod(
      nodeName: string,
      name: string,
      { owner = 'ReplicaSet', phase = 'Running', annotations = {}, spec = {} } = {},
    ) {
      const ownerReferences = owner
        ? [{ apiVersion: 'v1', kind: owner, name, uid: randomUUID(), controller: true }]
        : [];
      await server.call('POST', PODS, {
        metadata: { name, labels: { app: name.replace(/-\d+$/, '') }, annotations, ownerReferences },
        spec: { nodeName, containers: [{ name: 'app', image: 'app' }], ...spec },
      });
      await setStatus(`${PODS}/${name}`, { phase, conditions: phase === 'Running' ? READY : [] });
    },

    /** As the kubelet does when the containers have ended. */
    async removePod(name: string, exitCode = 0) {
      await setStatus(`${PODS}/${name}`, { containerStatuses: [{ name: 'app', state: { terminated: { exitCode } } }] });
      await server.call('DELETE', `${PODS}/${name}?gracePeriodSeconds=0`);
    },

    async evictedFrom(node: string): Promise<string[]> {
      const { items } = await server.call('GET', `${PODS}?fieldSelector=spec.nodeName=${node}`);
      return items.flatMap(({ metadata }) => (metadata.deletionTimestamp ? metadata.name : []));
    },

    /** It has no status until `countHealthy` gives it one. */
    async addBudget(app: string, minAvailable: number, name = app) {
      await server.call('POST', BUDGETS, {
        metadata: { name },
        spec: { minAvailable, selector: { matchLabels: { app } } },
      });
      const countHealthy = (currentHealthy: number) =>
        setStatus(`${BUDGETS}/${name}`, {
          observedGeneration: 1,
          currentHealthy,
          desiredHealthy: minAvailable,
          disruptionsAllowed: currentHealthy - minAvailable,
        });
      return { countHealthy };
    },

    /** A volume and its claim, both of this name. */
    async addVolume(name: string, zone: string) {
      const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];
      const matchExpressions = [{ key: ZONE_LABEL, operator: 'In', values: [zone] }];
      await server.call('POST', '/api/v1/persistentvolumes', {
        metadata: { name },
        spec: {
          accessModes,
          capacity: size,
          csi: { driver: 'ebs.csi.aws.com', volumeHandle: name },
          nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
        },
      });
      await server.call('POST', '/api/v1/namespaces/default/persistentvolumeclaims', {
        metadata: { name },
        spec: { accessModes, resources: { requests: size }, volumeName: name },
      });
    },
  };
}
