import { sleep } from '../clock';
import { SHUTDOWN_GRACE_SECONDS } from '../stage/live-instance';
import type { Stage } from '../stage/stage';
import { API, LONG_REQUEST_MS, apiFleet } from './api-fleet';
import type { GameDay } from './game-day';
import { takeAway, type Trigger } from './triggers';
import { deregistrationDelaySeconds } from './web-fleet';

const JOB_MS = 10_000;

export const scaleIn = (trigger: Trigger): GameDay => ({
  summary:
    `One of three busy API instances ${trigger.story}. Some requests take ${LONG_REQUEST_MS / 1000} s, and some leave a ` +
    `${JOB_MS / 1000} s job behind. Here the deregistration delay is ${deregistrationDelaySeconds(trigger)} s, ` +
    `and a shutdown allows ${SHUTDOWN_GRACE_SECONDS} s after SIGTERM, which the app handles gracefully.`,

  workloads: { api: { ...API, ...trigger.policy } },

  play: (stage) => playScaleIn(stage, trigger),
});

export async function playScaleIn(stage: Stage, trigger: Trigger) {
  const { traffic, jobs } = stage;
  const { leaver, sendRequests, sendLongWork } = await apiFleet(stage, trigger);
  await stage.deploy();

  sendRequests();
  sendLongWork(200, (serial) => `/work?jobMs=${JOB_MS}&id=${serial}`);
  const accepted = () =>
    traffic.exchanges.filter(({ path, endedAt, error }) => path.includes('jobMs') && endedAt && !error);
  jobs.expect(() => accepted().map(({ path }) => path.split('id=')[1]!));

  await sleep(1500);
  await takeAway(stage, leaver, trigger);
  await traffic.finish();
  await jobs.settled((accepted().at(-1)?.endedAt ?? 0) + JOB_MS + 2000);
}
