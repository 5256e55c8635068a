import { sleep } from '../clock';
import { SHUTDOWN_GRACE_SECONDS } from '../stage/stage';
import { API, LONG_REQUEST_MS, apiFleet } from './api-fleet';
import type { GameDay } from './game-day';
import { DEREGISTRATION_DELAY_SECONDS } from './web-fleet';
import { VISIBILITY_SECONDS, WORKER, workerFleet } from './worker-fleet';

const JOB_SECONDS = 4 * VISIBILITY_SECONDS;

export const caseStudy: GameDay = {
  summary:
    `An API instance and an SQS worker are scaled in together. Some requests take ${LONG_REQUEST_MS / 1000} s, and ` +
    `jobs take ${JOB_SECONDS} s, four times the visibility timeout. Times are shortened: the deregistration delay is ` +
    `${DEREGISTRATION_DELAY_SECONDS} s, and a shutdown allows ${SHUTDOWN_GRACE_SECONDS} s after SIGTERM, which both ` +
    'apps handle gracefully.',

  workloads: { api: API, worker: WORKER },

  async play(stage) {
    const [api, workers] = await Promise.all([apiFleet(stage), workerFleet(stage, 'worker', 4)]);
    await stage.deploy();
    api.sendRequests();
    const [worker] = await Promise.all([workers.occupy(4, JOB_SECONDS), sleep(1500)]);
    const leavers = [api.leaver, worker];
    for (const { instance } of leavers) stage.cloud.scaleIn(instance);
    await Promise.all(leavers.map((leaver) => stage.departure(leaver)));
    await Promise.all([stage.traffic.finish(), workers.finish()]);
  },
};
