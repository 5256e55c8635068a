import { wasDeadAt, type Checker, type Departure, type Evidence } from '../evidence';

/** The design gives up on an instance that SSM has never seen. */
const UNREGISTERED_MS = 3 * 60_000;

/** When we let the instance go while its app ran, unless there was nothing left to wait for. */
export function releasedAliveAt({ instance, app, action }: Departure): number | undefined {
  if (!action) return undefined;
  const { closedAt, by, openedAt } = action;
  if (closedAt === undefined || (by !== 'call' && by !== 'hook-deleted') || wasDeadAt(instance, closedAt))
    return undefined;
  if (instance.agent === 'unregistered' && closedAt >= openedAt + UNREGISTERED_MS) return undefined;
  const { crashesAt, ended } = app;
  return crashesAt <= closedAt || (ended && ended.how !== 'shut-down') ? undefined : closedAt;
}

function lastTrafficAt({ cloud }: Evidence, { instance, timeUpAt, app, action }: Departure): number {
  const mattersUntil = Math.min(timeUpAt, app.ended?.at ?? Infinity, action?.closedAt ?? Infinity);
  const ends = cloud.balancers.flatMap(({ targets, lateTrafficSeconds }) =>
    targets
      .filter((target) => target.instance === instance && target.registeredAt <= mattersUntil)
      .map(({ deregisteredAt = Infinity }) => deregisteredAt + lateTrafficSeconds * 1000),
  );
  return Math.max(cloud.cloudMap.cachedUntil(instance, mattersUntil), ...ends);
}

export const nothingStopsEarly: Checker = function* (evidence) {
  for (const { stop, instance } of evidence.cluster?.history ?? []) {
    const leaves = evidence.departures.some((departure) => departure.instance === instance);
    if (stop?.by.includes('Steps') && !leaves) yield `work was stopped on ${instance?.id}, which was not leaving`;
  }
  for (const departure of evidence.departures) {
    const { instance, app, action, record, timeUpAt, isRelease } = departure;
    const { id } = instance;
    // An app that an earlier drain stopped is judged with that drain.
    const stoppedBefore = record?.outcome === 'skipped' && (app.ended?.at ?? Infinity) < record.startedAt;
    if (isRelease || stoppedBefore) continue;
    const early = (at: number | undefined, safeAt: number) => at !== undefined && at < Math.min(safeAt, timeUpAt);
    const closedAt = record?.mode === 'watch' ? 0 : lastTrafficAt(evidence, departure);
    const idleAt = Math.max(closedAt, app.busyUntil);

    if (early(app.refusingSince, closedAt)) yield `${id} refused work while traffic could still arrive`;
    if (early(app.signalledAt, idleAt)) yield `${id} got its stop signal before it was idle`;
    // Deleting a hook cannot be made atomic with the look before it.
    const unseen = action?.by === 'hook-deleted' && !record && action.closedAt! - action.openedAt < 20_000;
    if (!unseen && early(releasedAliveAt(departure), idleAt))
      yield `${id} was released (${action?.by}) before it was idle`;
  }
};
