/** Holds the drain of a cluster's node against what became of its tasks and pods. */
import { type LifecycleRecord, stepOf } from '../../../lambdas/core/record';
import { READ_LAG_MS } from '../../../lambdas/core/schedule';
import { DEFAULT_SETTLE_SECONDS } from '../../../lambdas/core/settle';
import type { Task } from '../../cloud';
import type { Pod } from '../../cloud/kubernetes/pod';
import { appOf, isLeft } from '../clusters';
import { type Checker, type Departure, type Evidence, wasDeadAt } from '../evidence';
import { recoveredAt } from './recovery';

const DETACH_MS = 5000;
/** For the checks after the last task or pod has ended, its volume's detach and a load balancer's settle time. */
const RELEASE_MS = 60_000;
const NOTICE_MS = 5 * 60_000;
/** Kubernetes calls a node that hangs Ready for this long. Work that the hang cuts is held against the drain all the same. */
const NODE_GRACE_MS = 50_000;
/** A check that dies after an eviction may repeat it on the pod's successor. */
const MOST_RETURNS = 2;

interface NodeDrain extends Departure {
  readonly record: LifecycleRecord;
  /** What was on the node at some time between the drain's start and `verdictAt`. */
  readonly works: readonly (Task | Pod)[];
  readonly beganAt: number;
  readonly verdictAt: number;
}

const isOurs = ({ stop }: Task | Pod) => !!stop?.by.includes('Steps');
const wasProtectedAt = (work: Task | Pod, at: number) => 'protection' in work && work.isProtected(at);
/** A pod that cannot start is on its node from when it is placed. */
const arrivalOf = (work: Task | Pod) => work.startedAt ?? ('boundAt' in work ? (work.boundAt ?? 0) : 0);
const endOf = ({ endedAt = Infinity }: Task | Pod) => endedAt;

export const clusterKeepsItsWork: Checker = function* (evidence) {
  const history: readonly (Task | Pod)[] = evidence.cluster?.history ?? [];
  for (const departure of evidence.cluster ? evidence.departures : []) {
    const { instance, record, action, isRelease } = departure;
    if (!record || isRelease) continue;
    const beganAt = Math.min(action?.openedAt ?? Infinity, record.startedAt);
    const verdictAt = stepOf(record, 'EmptyNode')?.endedAt ?? record.endedAt ?? evidence.endedAt;
    const works = history.filter(
      (work) => work.instance === instance && arrivalOf(work) < verdictAt && endOf(work) >= beganAt,
    );
    const drain = { ...departure, record, works, beganAt, verdictAt };
    if (record.outcome === 'drained') yield* lostNothing(evidence, drain);
    yield* stoppedInOrder(drain);
    yield* wasNotHeld(evidence, drain);
  }
};

/** A pod that tolerates the cordon comes back, and cannot be kept off the node. */
const mustEnd = ({ works, beganAt }: NodeDrain) =>
  works.filter((work) => !isLeft(work) && !(appOf(work) === 'tolerant' && work.startedAt! >= beganAt));

function* lostNothing({ cluster }: Evidence, drain: NodeDrain) {
  const { instance, workload, beganAt, verdictAt } = drain;
  const but = `${instance.id} counts as drained, but`;
  const unseenMs = instance.impaired && 'store' in cluster! ? NODE_GRACE_MS : READ_LAG_MS;
  if (wasDeadAt(instance, verdictAt - unseenMs)) yield `${but} it was dead`;
  for (const work of mustEnd(drain)) {
    const app = appOf(work);
    if (endOf(work) > verdictAt) yield `${but} ${app} still ran`;
    else if (work.killedBy) yield `${but} ${app} was killed by its ${work.killedBy}`;
    else if (work.stop && wasProtectedAt(work, endOf(work))) yield `${but} ${app} was stopped while protected`;
    else if ('claim' in work && work.claim?.zone && endOf(work) + DETACH_MS > verdictAt)
      yield `${but} the volume of ${app} was attached`;
  }
  const isBalanced = 'store' in cluster! && cluster.store.get('services', { namespace: 'default', name: 'web' });
  if (isBalanced && workload.settleSeconds === undefined && verdictAt < beganAt + DEFAULT_SETTLE_SECONDS.classic * 1000)
    yield `${but} its Service's load balancer could still send to it`;
}

function* stoppedInOrder(drain: NodeDrain) {
  const { instance, works, beganAt, timeUpAt } = drain;
  for (const work of works) {
    const { by, at = Infinity } = work.stop ?? {};
    const what = `${appOf(work)} on ${instance.id}`;
    if (isLeft(work) && isOurs(work)) yield `${what} was to be left, and was stopped`;
    if (at >= timeUpAt || by === 'instance' || by === 'user') continue;
    if (appOf(work).startsWith('job')) yield `${what} was stopped while it had time to finish`;
    // Other services get up to half of the time to move, and a read may miss protection that has only just begun.
    if (wasProtectedAt(work, beganAt - READ_LAG_MS) && wasProtectedAt(work, at) && at < (beganAt + timeUpAt) / 2)
      yield `${what} was stopped while it was protected`;
    const other = works.find(
      (each) => /^(web|job|worker)/.test(appOf(each)) && each.startedAt! < at && endOf(each) > at,
    );
    if (appOf(work) === 'shipper' && other) yield `${what} was stopped before ${appOf(other)} had ended`;
  }
  const returns = works.filter((work) => isOurs(work) && works.some((first) => isSuccessor(work, first)));
  if (returns.length > MOST_RETURNS) yield `${returns.length} pods that came back to ${instance.id} were evicted again`;
}

const isSuccessor = (work: Task | Pod, first: Task | Pod) =>
  appOf(work) === appOf(first) && isOurs(first) && work.startedAt! > first.stop!.at;

function* wasNotHeld(evidence: Evidence, drain: NodeDrain) {
  const { instance, record, works, beganAt, verdictAt, timeUpAt } = drain;
  const { id, killedAt = Infinity } = instance;
  const turnAt = stepOf(record, 'EmptyNode')?.startedAt ?? verdictAt;
  if (verdictAt > Math.max(killedAt, turnAt, recoveredAt(evidence)) + NOTICE_MS)
    yield `${id} was waited for ${Math.round((verdictAt - killedAt) / 1000)} s after it had died`;

  // Each promise above is also kept by a drain that never calls a node empty.
  const emptyAt = Math.max(beganAt, turnAt, ...mustEnd(drain).map(endOf));
  const wasEasy =
    evidence.calmAt === -Infinity &&
    killedAt > verdictAt &&
    emptyAt + RELEASE_MS < timeUpAt &&
    !works.some((work) => (!!work.killedBy && endOf(work) <= verdictAt) || wasProtectedAt(work, endOf(work)));
  const status = stepOf(record, 'EmptyNode')?.status;
  if (wasEasy && (status === 'expired' || status === 'failed'))
    yield `${id} was empty in good time, and its EmptyNode is ${status}`;
}
