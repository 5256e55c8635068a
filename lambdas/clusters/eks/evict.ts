import { clamp, secondsUntil } from '../../core/schedule';
import { KubernetesError, type KubernetesApi } from './api';
import { claimsOf, nameOf, type Pod } from './pods';

export interface Node {
  readonly metadata: { readonly name: string; readonly resourceVersion: string };
  readonly spec: { readonly providerID?: string; readonly unschedulable?: boolean };
  readonly status?: {
    readonly conditions?: { readonly type: string; readonly status: string }[];
    readonly volumesAttached?: { readonly name: string }[];
  };
}

interface PersistentVolume {
  readonly spec: {
    readonly nodeAffinity?: {
      required?: { nodeSelectorTerms: { matchExpressions?: { key: string; values?: string[] }[] }[] };
    };
  };
}

/** From the end of a grace period until the pod is seen to be gone. */
const REPORT_SECONDS = 2;

export const isReady = ({ status }: Node) =>
  status?.conditions?.some((one) => one.type === 'Ready' && one.status === 'True') ?? false;

/** Returns why the pod may not go yet, if it may not. With `onlyAsk`, it stays either way. */
export async function evict(
  api: KubernetesApi,
  pod: Pod,
  stopBy: number,
  onlyAsk: boolean,
): Promise<string | undefined> {
  const { name, namespace, uid } = pod.metadata;
  const leftSeconds = secondsUntil(stopBy, Date.now()) - REPORT_SECONDS;
  const gracePeriodSeconds = clamp(leftSeconds, 1, pod.spec.terminationGracePeriodSeconds ?? 30);
  // With the uid, a pod of the same name that has started elsewhere is safe from a repeat of this call.
  const deleteOptions = { gracePeriodSeconds, preconditions: { uid }, ...(onlyAsk && { dryRun: ['All'] }) };
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace }, deleteOptions };
  try {
    await api.call('POST', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction);
    return undefined;
  } catch (error) {
    if (!(error instanceof KubernetesError) || error.name === 'Unauthorized') throw error;
    if (error.status === 404 || error.status === 409) return undefined;
    return `pod ${nameOf(pod)}: ${error.answer.details?.causes?.[0]?.message ?? error.answer.message}`;
  }
}

/** Names a volume of the pod that is tied to a zone in which no other node takes pods. */
export async function strandedVolume(api: KubernetesApi, pod: Pod): Promise<string | undefined> {
  for (const claim of claimsOf(pod)) {
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/persistentvolumeclaims/${claim}`;
    const volumeName = (await api.get<{ spec: { volumeName?: string } }>(path))?.spec.volumeName;
    const volume = volumeName ? await api.get<PersistentVolume>(`/api/v1/persistentvolumes/${volumeName}`) : undefined;
    const terms = volume?.spec.nodeAffinity?.required?.nodeSelectorTerms.flatMap((term) => term.matchExpressions ?? []);
    const zone = terms?.find(({ key }) => key.endsWith('/zone'))?.values?.[0];
    if (!zone) continue;
    const query = { labelSelector: `topology.kubernetes.io/zone=${zone}`, fieldSelector: 'spec.unschedulable=false' };
    if (!(await api.list<Node>('/api/v1/nodes', query)).items.some(isReady)) {
      return `the volume ${volumeName} of pod ${nameOf(pod)} cannot move, as no other node in ${zone} takes pods`;
    }
  }
  return undefined;
}
