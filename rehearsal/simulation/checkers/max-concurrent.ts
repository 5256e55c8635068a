import { stepOf } from '../../../lambdas/core/record';
import type { Checker, Departure, Evidence } from '../evidence';
import { finishAskedAt, grantedMs } from '../steering';

/** When we first told the instance to drain, or asked its cluster to move work off it. */
function beganAt({ cloud, cluster }: Evidence, { instance, action }: Departure): number {
  const commands = cloud.calls.filter(
    ({ action, input, error }) =>
      action === 'SendCommand' && !error && (input.InstanceIds as string[]).includes(instance.id),
  );
  const stops = (cluster?.history ?? []).flatMap(({ instance: host, stop }) =>
    host === instance && stop && stop.by !== 'user' ? stop : [],
  );
  return Math.min(...[...commands, ...stops].map(({ at }) => at).filter((at) => at >= action!.openedAt));
}

/** docs/reference/clusters.md names the drains that may exceed the limit: under Spot, finished, unable to wait, out of time, or resumed. */
export const maxConcurrentHolds: Checker = function* (evidence) {
  const { departures, cloud } = evidence;
  const lostOwner = ({ instance }: Departure) =>
    cloud.executions.some(
      ({ input, status, state, redriveCount }) =>
        input.includes(instance.id) && (redriveCount > 0 || (/FAILED|ABORTED/.test(status) && state !== 'NotDrained')),
    );
  const cannotWait = (one: Departure) => {
    const { deadlineSeconds, heartbeatTimeoutSeconds } = one.workload;
    const heldSeconds = Math.min(47 * 3600, 98 * heartbeatTimeoutSeconds);
    const lastMoment = one.action!.openedAt + (heldSeconds - deadlineSeconds) * 1000 - grantedMs(evidence, one.record);
    return beganAt(evidence, one) >= Math.min(lastMoment, finishAskedAt(evidence, one.record));
  };
  const spans = departures
    .filter(
      (one) => one.action && one.record && one.workload.maxConcurrent && one.warnedAt === Infinity && !lostOwner(one),
    )
    .filter((one) => stepOf(one.record!, 'TakeTurn') ?? beganAt(evidence, one) < one.timeUpAt)
    .filter((one) => !cannotWait(one))
    .map((one) => ({
      limit: one.workload.maxConcurrent!,
      from: beganAt(evidence, one),
      until: Math.min(one.action!.closedAt ?? Infinity, one.instance.killedAt ?? Infinity),
    }));
  for (const { limit, from, until } of spans) {
    const atOnce = spans.filter((other) => other.from <= from && from < other.until).length;
    if (from < until && atOnce > limit) yield `${atOnce} instances were drained at once, against a limit of ${limit}`;
  }
};
