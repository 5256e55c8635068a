import { SHUTDOWN_GRACE_SECONDS } from '../stage/live-instance';
import { API, LONG_REQUEST_MS } from './api-fleet';
import type { GameDay } from './game-day';
import { playScaleIn } from './scale-in';
import { TRIGGERS } from './triggers';

export const windows: GameDay = {
  summary:
    `One of three busy API instances that run Windows is scaled in. Some requests take ${LONG_REQUEST_MS / 1000} s, and ` +
    'some leave a job behind. The workload names only the service and its port, so the drain waits for its connections, ' +
    `and the stop for its jobs. A shutdown allows ${SHUTDOWN_GRACE_SECONDS} s.`,

  workloads: { api: { ...API, platform: 'windows', drainable: false, deadline: '2m' } },
  platform: 'windows',
  unknowns: [
    'Nothing here ran on Windows. With real processes, the drain document runs under pwsh on Linux, and a stand-in for the Service Control Manager sends SIGTERM for the stop control.',
  ],

  play: (stage) => playScaleIn(stage, TRIGGERS['scale-in']),
};
