import { SHUTDOWN_GRACE_SECONDS } from '../stage/stage';
import type { GameDay } from './game-day';
import { VISIBILITY_SECONDS, WORKER, workerFleet } from './worker-fleet';

const JOB_SECONDS = 8;

export const queueWorker: GameDay = {
  summary:
    `One of two SQS workers is scaled in while it runs ${JOB_SECONDS} s jobs, and short jobs keep coming. Times are ` +
    `shortened: the visibility timeout is ${VISIBILITY_SECONDS} s, and a shutdown allows ${SHUTDOWN_GRACE_SECONDS} s ` +
    'after SIGTERM, which the worker handles gracefully.',

  workloads: { worker: WORKER },

  async play(stage) {
    const workers = await workerFleet(stage, 'worker', 6);
    await stage.deploy();
    const leaver = await workers.occupy(3, JOB_SECONDS);
    const shortJobs = setInterval(() => workers.send(0.3), 250);
    stage.cloud.scaleIn(leaver.instance);
    await stage.departure(leaver).finally(() => clearInterval(shortJobs));
    await workers.finish();
  },
};
