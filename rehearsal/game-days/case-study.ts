import { sleep } from '../clock';
import { SHUTDOWN_GRACE_SECONDS } from '../stage/live-instance';
import { API, LONG_REQUEST_MS, apiFleet } from './api-fleet';
import type { GameDay } from './game-day';
import { takeAway, type Trigger } from './triggers';
import { deregistrationDelaySeconds } from './web-fleet';
import { VISIBILITY_SECONDS, WORKER, workerFleet } from './worker-fleet';

const JOB_SECONDS = 4 * VISIBILITY_SECONDS;

export const caseStudy = (trigger: Trigger): GameDay => ({
  summary:
    `An API instance and an SQS worker leave together: each ${trigger.story}. ` +
    `Some requests take ${LONG_REQUEST_MS / 1000} s, and ` +
    `jobs take ${JOB_SECONDS} s, four times the visibility timeout. Here the deregistration delay is ` +
    `${deregistrationDelaySeconds(trigger)} s, and a shutdown allows ${SHUTDOWN_GRACE_SECONDS} s after SIGTERM, which both ` +
    'apps handle gracefully.',

  workloads: { api: { ...API, ...trigger.policy }, worker: { ...WORKER, ...trigger.policy } },

  async play(stage) {
    const [api, workers] = await Promise.all([
      apiFleet(stage, trigger),
      workerFleet(stage, 'worker', 4, trigger.groupOptions?.(stage)),
    ]);
    await stage.deploy();
    api.sendRequests();
    const [worker] = await Promise.all([workers.occupy(4, JOB_SECONDS), sleep(1500)]);
    await Promise.all([api.leaver, worker].map((leaver) => takeAway(stage, leaver, trigger)));
    await Promise.all([stage.traffic.finish(), workers.finish()]);
  },
});
