import { SHUTDOWN_GRACE_SECONDS } from '../stage/live-instance';
import type { GameDay } from './game-day';
import { takeAway, type Trigger } from './triggers';
import { VISIBILITY_SECONDS, WORKER, workerFleet } from './worker-fleet';

const JOB_SECONDS = 8;

export const queueWorker = (trigger: Trigger): GameDay => ({
  summary:
    `One of two SQS workers ${trigger.story}, in the middle of ${JOB_SECONDS} s jobs, and short jobs keep coming. Times are ` +
    `shortened: the visibility timeout is ${VISIBILITY_SECONDS} s, and a shutdown allows ${SHUTDOWN_GRACE_SECONDS} s ` +
    'after SIGTERM, which the worker handles gracefully.',

  workloads: { worker: { ...WORKER, ...trigger.policy } },

  async play(stage) {
    const workers = await workerFleet(stage, 'worker', 6, trigger.groupOptions?.(stage));
    await stage.deploy();
    const leaver = await workers.occupy(3, JOB_SECONDS);
    const shortJobs = setInterval(() => workers.send(0.3), 250);
    await takeAway(stage, leaver, trigger).finally(() => clearInterval(shortJobs));
    await workers.finish();
  },
});
