import type { Checker } from '../evidence';

export const servesOnlyWhenReady: Checker = function* ({ arrivals, cloud }) {
  for (const { instance, action, record } of arrivals) {
    const { id, machine, lifecycleStates } = instance;
    const { closedAt = 0 } = action;
    const entersService = !lifecycleStates.asOf(action.openedAt).startsWith('Warmed');
    if (action.by !== 'call' || action.result !== 'CONTINUE' || !entersService || record?.plan.cluster) continue;
    const app = machine.apps.findLast(({ startedAt }) => startedAt <= closedAt)!;
    if (
      (app.refusingSince ?? Infinity) < action.openedAt ||
      (app.ended?.how === 'clean' && app.ended.at < action.openedAt)
    ) {
      yield `${id} entered service with its drain in force`;
    }
    if (record?.plan.launch.always && app.readyAt > closedAt) yield `${id} entered service before it was ready`;
    if (
      record?.plan.volume &&
      ![...cloud.ebs.volumes.values()].some(({ attachments }) => attachments.some((one) => one.instance === instance))
    ) {
      yield `${id} entered service without a volume`;
    }
  }
};
