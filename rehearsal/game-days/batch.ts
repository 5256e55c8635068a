import type { Stage } from '../stage/stage';
import type { GameDay } from './game-day';
import { WORKER, workerFleet } from './worker-fleet';

const JOB_SECONDS = 20;
const DEADLINE_SECONDS = 26;

const VERBS = { started: 'takes up', checkpointed: 'saves', done: 'finishes' };

/** Puts the ledger on the timeline as it grows. Returns the way to stop. */
function tellJobs(stage: Stage): () => void {
  let told = 0;
  const tell = () => {
    for (const { event, id, step, instanceId } of stage.jobs.entries.slice(told)) {
      stage.say(`${VERBS[event]} ${id} at step ${step}`, instanceId);
      told++;
    }
  };
  const timer = setInterval(tell, 100);
  stage.prependListener('host', tell);
  return () => {
    stage.off('host', tell);
    clearInterval(timer);
    tell();
  };
}

export const batch: GameDay = {
  summary:
    `An instance is scaled in at the start of a ${JOB_SECONDS} s job, which stands in for one of hours. A heartbeat ` +
    `carries the wait. The deadline of ${DEADLINE_SECONDS} s leaves too little time for the job, so it checkpoints ` +
    'and resumes on another instance: the outcome "deadline" is the plan.',

  // These leave 16 s for work, and the shortest heartbeat timeout that Auto Scaling allows makes one due at 15 s.
  workloads: {
    batch: {
      ...WORKER,
      preset: 'batch',
      deadline: `${DEADLINE_SECONDS}s`,
      heartbeatTimeout: '30s',
      checkpoint: { timeout: '3s' },
      stop: { timeout: '3s' },
    },
  },
  plansForDeadline: true,

  async play(stage) {
    const workers = await workerFleet(stage, 'batch', 1);
    await stage.deploy();
    const leaver = await workers.occupy(1, JOB_SECONDS);
    stage.cloud.scaleIn(leaver.instance);
    const stopTelling = tellJobs(stage);
    await stage.departure(leaver).then(workers.finish).finally(stopTelling);
  },
};
