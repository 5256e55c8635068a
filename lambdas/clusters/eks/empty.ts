/** One check of a cordoned node: sorts its pods, evicts what may go now, and counts what is left. */
import type { ClusterNode, Followed, NodeState } from '../../core/record';
import type { NamedWork } from '../../core/workload';
import type { Progress, Terms } from '../cluster';
import { holder, holdersOf, sort, type Sorted, summaryOf, type Treatment } from '../filters';
import type { KubernetesApi } from './api';
import { evict, graceSecondsOf } from './evict';
import { podFilters } from './filters';
import { checkByFor, findKill, onNode } from './kills';
import { isInstance, isReady, type Node, nodePath } from './nodes';
import { controllerKeyOf, hasEnded, isStopping, nameOf, type Pod } from './pods';
import { neededUntil } from './services';
import { strandedVolume, volumesListedBy, volumesToDetach } from './volumes';

const REBOOTED = 'the node rebooted during the drain, which ended the pods that it held';

export async function emptyNode(api: KubernetesApi, { name, cordonedAt, traffic }: ClusterNode, terms: Terms) {
  const { named, since, timeIsUp, nodeState: earlier = {} } = terms;
  const { items, resourceVersion } = await api.list<Pod>('/api/v1/pods', onNode(name));
  // After the list, so that the pods are known to be this instance's, and a node that died before it is seen to have.
  const node = await api.get<Node>(nodePath(name));
  if (!node || !isInstance(node, terms.instanceId) || !node.spec.unschedulable) return undefined;

  // After a reboot the kubelet reports the pods that ran once as finished, like any that ended by themselves.
  const bootId = node.status?.nodeInfo?.bootID;
  const hasRebooted = !!earlier.bootId && bootId !== earlier.bootId;
  const killed = hasRebooted ? REBOOTED : await findKill(api, name, items, earlier, since);
  const local = traffic?.local;
  const holding = sort(items, podFilters({ named, cordonedAt, earlier, now: Date.now(), timeIsUp, local }));
  const volumes = volumesSeen(earlier, node);
  const { followed, ...progress } =
    holding.length > 0
      ? await evictDue(api, holding, { resourceVersion, volumes }, terms)
      : await awaitVolumes(api, node, volumes, items);
  const controllers = controllersAfter(earlier, items, followed);
  return {
    ...progress,
    killed,
    isUnhealthy: !isReady(node),
    checkBy: Math.min(
      checkByFor(followed, Date.now()),
      ...treated(holding, 'hold').map((pod) => neededUntil(pod, local)),
    ),
    nodeState: { followed, resourceVersion, controllers, volumes, bootId: holding.length > 0 ? bootId : undefined },
  } satisfies Progress;
}

/** The first check may be minutes away, and must learn if something else has cut one of these pods by then. */
export async function followAwaitedPods(api: KubernetesApi, node: string, named: NamedWork): Promise<NodeState> {
  const { items, resourceVersion } = await api.list<Pod>('/api/v1/pods', onNode(node));
  const now = Date.now();
  const awaited = treated(sort(items, podFilters({ named, cordonedAt: now, earlier: {}, now })), 'wait');
  return awaited.length > 0 ? { resourceVersion, followed: awaited.map(asMayFinish) } : {};
}

const asMayFinish = (pod: Pod): Followed => ({ id: pod.metadata.uid, mayFinish: true });

export async function readHolders(
  api: KubernetesApi,
  { name, cordonedAt, traffic }: ClusterNode,
  { named, nodeState: earlier = {} }: Pick<Terms, 'named' | 'nodeState'>,
) {
  const { items } = await api.list<Pod>('/api/v1/pods', onNode(name));
  const holding = sort(
    items,
    podFilters({ named, cordonedAt, earlier, now: Date.now(), timeIsUp: false, local: traffic?.local }),
  );
  if (holding.length > 0) return holdersOf(holding, nameOf);
  const node = await api.get<Node>(nodePath(name));
  if (!node) throw new Error(`The node ${name} has left its cluster.`);
  return (await awaitVolumes(api, node, volumesSeen(earlier, node), items)).holders ?? [];
}

const volumesSeen = ({ volumes = [] }: NodeState, node: Node) => [...new Set([...volumes, ...volumesListedBy(node)])];

type Check = Pick<Progress, 'remaining' | 'stopping' | 'holders' | 'blocked' | 'cutsTraffic'> & {
  readonly followed: Followed[];
};

type Seen = { readonly resourceVersion: string; readonly volumes: string[] };

const treated = (holding: Sorted<Pod>[], ...treatments: Treatment[]) =>
  holding.filter(({ filter }) => treatments.includes(filter.treatment)).map(({ item }) => item);

/** Only a controller that has lost a pod here can have sent one back. */
function controllersAfter({ controllers = [] }: NodeState, pods: Pod[], followed: Followed[]): string[] {
  const stopped = pods.filter(({ metadata }) => followed.some(({ id, killAt }) => killAt && id === metadata.uid));
  return [...new Set([...controllers, ...stopped.flatMap((pod) => controllerKeyOf(pod) ?? [])])];
}

async function evictDue(api: KubernetesApi, holding: Sorted<Pod>[], seen: Seen, terms: Terms): Promise<Check> {
  const { timeIsUp } = terms;
  const isLastCall = timeIsUp && !terms.leaveRunning;
  // Nothing more leaves a node that will be kept, but its record must still say what held it.
  const onlyAsk = timeIsUp && terms.leaveRunning;
  const treatmentDue = holding.every(({ filter }) => filter.treatment === 'last') ? 'last' : 'move';
  const staying = holding.filter(({ item }) => !isStopping(item));
  const due = staying.filter(({ filter }) => isLastCall || filter.treatment === treatmentDue).map(({ item }) => item);

  const oursToStop = treated(holding, 'hold', 'move', 'last');
  await rememberNew(oursToStop, seen, terms);
  const grace = new Map(due.map((pod) => [pod, graceSecondsOf(pod, terms.leaveRunning ? Infinity : terms.stopBy)]));
  const refusals = await Promise.all(due.map((pod) => evict(api, pod, grace.get(pod)!, onlyAsk)));
  const refused = due.filter((_, index) => refusals[index]);
  const evicted = onlyAsk ? [] : due.filter((pod) => !refused.includes(pod));

  const killAtOf = (pod: Pod) => {
    if (pod.metadata.deletionTimestamp) return Date.parse(pod.metadata.deletionTimestamp);
    return evicted.includes(pod) ? Date.now() + grace.get(pod)! * 1000 : undefined;
  };
  // Once we have evicted such a pod ourselves, the outcome is the deadline's.
  const wasFollowed = ({ metadata }: Pod) => terms.nodeState?.followed?.some(({ id }) => id === metadata.uid);
  const mayFinish = treated(holding, 'wait').filter(
    (pod) => !isLastCall || (wasFollowed(pod) && !evicted.includes(pod)),
  );
  const waits = staying.map(({ item, filter }) => filter.reason && `pod ${nameOf(item)} ${filter.reason}`);
  return {
    remaining: holding.length,
    stopping: holding.length - staying.length + evicted.length,
    holders: holdersOf(holding, nameOf),
    blocked: summaryOf([...refusals, refused[0] && (await strandedVolume(api, refused[0])), ...waits]),
    cutsTraffic: timeIsUp && treated(holding, 'hold').some((pod) => killAtOf(pod) !== undefined),
    followed: [
      ...oursToStop.map((pod) => ({ id: pod.metadata.uid, killAt: killAtOf(pod) })),
      ...mayFinish.map(asMayFinish),
    ],
  };
}

/** Before any eviction, so that a check which dies after one does not lose sight of the pod or its volumes. */
async function rememberNew(pods: Pod[], { resourceVersion, volumes }: Seen, terms: Terms) {
  const { followed = [], volumes: known = [] } = terms.nodeState ?? {};
  const isKnown = (uid: string) => followed.some(({ id, mayFinish }) => id === uid && !mayFinish);
  const added = pods.map(({ metadata }) => metadata.uid).filter((uid) => !isKnown(uid));
  if (added.length === 0 && volumes.length === known.length) return;
  const all = [...followed.filter(({ id }) => !added.includes(id)), ...added.map((id) => ({ id, killAt: Date.now() }))];
  await terms.remember({ resourceVersion, ...terms.nodeState, followed: all, volumes });
}

async function awaitVolumes(api: KubernetesApi, node: Node, seen: string[], pods: Pod[]): Promise<Check> {
  const staying = pods.filter((pod) => !hasEnded(pod));
  const volumes = await volumesToDetach(api, node, seen, staying);
  return {
    remaining: volumes.length,
    stopping: volumes.length,
    holders: volumes.length > 0 ? [holder('volume', volumes)] : [],
    followed: [],
  };
}
