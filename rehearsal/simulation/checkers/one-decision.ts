import { fateOf } from '../../../lambdas/core/record';
import type { LifecycleAction } from '../../cloud';
import { waitsForAPerson, wasDeadAt, type Checker, type Departure, type Evidence } from '../evidence';
import { finishAskedAt, grantedMs } from '../steering';
import { recoveredAt } from './recovery';
import { writesOf } from './writes';

/** The latencies between a deadline and the call that it causes. */
const SLACK_MS = 2000;

export const oneDecision: Checker = function* (evidence) {
  const { departures, records, stillRunning } = evidence;
  for (const name of stillRunning) yield `the execution ${name} never ended`;
  for (const record of records) {
    const deadlines = writesOf(evidence, record).map((write) => write.deadlineAt - grantedMs(evidence, write));
    // Only an extension moves a deadline back. Spot brings a deadline forward, and the time starts anew with a volume or a turn.
    const movedBack = deadlines.some((deadline, index) => deadline > (deadlines[index - 1] ?? Infinity));
    if (movedBack && !record.steps.some(({ name }) => name === 'AttachStorage' || name === 'TakeTurn'))
      yield `the deadline of ${record.instanceId} moved`;
  }

  for (const departure of departures) {
    const { instance, action, record, workload } = departure;
    if (
      record?.reason === 'spot' &&
      (record.endedAt ?? Infinity) > Math.max(departure.warnedAt + 90_000 + SLACK_MS, recoveredAt(evidence))
    ) {
      yield `the Spot drain of ${instance.id} ended too late`;
    }
    if (!action) continue;
    const { closedAt = Infinity, openedAt } = action;
    // An instance that an expiry retained can leave again while its first drain is still open, which then serves both.
    const served =
      record ??
      records.find(
        ({ instanceId, startedAt, endedAt = Infinity }) =>
          instanceId === instance.id && startedAt < openedAt && openedAt < endedAt,
      );
    const deadlineAt =
      (served?.steps.find(({ name }) => name === 'TakeTurn')?.endedAt ?? served?.startedAt ?? 0) +
      workload.deadlineSeconds * 1000 +
      grantedMs(evidence, served) +
      SLACK_MS;
    if (closedAt > Math.max(recoveredAt(evidence, openedAt), deadlineAt))
      yield `${instance.id} waited too long, until ${action.by ?? 'the end'}`;
    if (action.by === 'call') yield* followsPolicy(evidence, departure, action);
  }
  for (const { instance, action, record } of evidence.arrivals) {
    // Its deadline starts when it has a volume, and the stored one moves only at each check.
    if (record && waitsForAPerson(record)) continue;
    const limit = Math.max(recoveredAt(evidence, action.openedAt), (record?.deadlineAt ?? 0) + SLACK_MS);
    if ((action.closedAt ?? evidence.endedAt) > limit) yield `the launch of ${instance.id} waited too long`;
  }
};

function* followsPolicy(
  evidence: Evidence,
  { instance, app, record, workload, isRelease, willReturn, warnedAt }: Departure,
  action: LifecycleAction,
) {
  const { id } = instance;
  const dead = wasDeadAt(instance, action.closedAt!);
  const exempt =
    app.ended?.how === 'clean' ||
    (workload.cluster && record?.outcome === 'drained') ||
    dead ||
    willReturn ||
    isRelease ||
    (workload.defaultResult === 'retain' && finishAskedAt(evidence, record) <= action.closedAt!) ||
    warnedAt <= action.closedAt!;
  if (action.result === 'CONTINUE' && workload.defaultResult !== 'continue' && !exempt) {
    yield `${id} got CONTINUE after an unclean drain, against ${workload.defaultResult}`;
  }
  if (action.result !== 'ABANDON') return;
  if (workload.defaultResult === 'continue' || fateOf(record) === 'released' || willReturn)
    yield `${id} got an ABANDON that nothing asked for`;
  const kept = instance.lifecycleStates.changes.some(({ value }) => value.endsWith(':Retained'));
  // Nothing can stop a person from dropping the policy between our look and our call, or behind a stale read.
  const droppedAt = evidence.incidents.get('dropTheRetentionPolicy') ?? -Infinity;
  if (workload.defaultResult === 'retain' && !kept && !dead && action.closedAt! - droppedAt > 25_000) {
    yield `${id} was to be retained, and our ABANDON destroyed it`;
  }
}
