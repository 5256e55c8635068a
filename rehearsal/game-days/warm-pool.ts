import type { GameDay } from './game-day';
import { WORKER, workerFleet } from './worker-fleet';

const CONCURRENCY = 2;
const JOB_SECONDS = 3;
const MOST_ROUNDS = 10;

export const warmPool: GameDay = {
  summary:
    `One of two SQS workers is scaled in to a running warm pool, with a ${JOB_SECONDS} s job in hand. While it is ` +
    'there, more jobs come than the other worker can take at once. Then it is called back, and must work again.',

  workloads: { worker: WORKER },

  async play(stage) {
    const { cloud, jobs } = stage;
    const workers = await workerFleet(stage, 'worker', CONCURRENCY, { warmPool: { state: 'Running' } });
    await stage.deploy();
    const rush = () => {
      for (let sent = 0; sent < 2 * CONCURRENCY; sent++) workers.send(1);
      return workers.finish();
    };

    const leaver = await workers.occupy(CONCURRENCY, JOB_SECONDS);
    const { instance } = leaver;
    cloud.scaleIn(instance);
    await stage.departure(leaver);
    await workers.finish();
    await rush();
    if (instance.lifecycleState !== 'Warmed:Running') return;

    const calledAt = Date.now();
    cloud.scaleOut(workers.group);
    await stage.arrivals(workers.group);
    if (!workers.group.isFullyInService) return;
    const hasWorked = () => jobs.finished.some(({ instanceId, at }) => instanceId === instance.id && at > calledAt);
    for (let round = 0; round < MOST_ROUNDS; round++) {
      await rush();
      if (hasWorked()) return stage.say('has finished a job again', instance.id);
    }
    throw new Error(`${instance.id} is back in service, but took no job.`);
  },
};
