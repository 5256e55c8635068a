import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { quote } from '../../ssm-documents/shell-text';
import { sleep } from '../clock';
import { SHUTDOWN_GRACE_SECONDS } from '../stage/stage';
import type { GameDay } from './game-day';
import { DEREGISTRATION_DELAY_SECONDS, SHORT_SETTLE, webFleet } from './web-fleet';

const LONG_REQUEST_MS = 9000;
const JOB_MS = 10_000;
const PORT = 8080;

export const scaleIn: GameDay = {
  summary:
    `One of three busy API instances is scaled in. Some requests take ${LONG_REQUEST_MS / 1000} s, and some leave a ` +
    `${JOB_MS / 1000} s job behind. Times are shortened: the deregistration delay is ${DEREGISTRATION_DELAY_SECONDS} s, ` +
    `and a shutdown allows ${SHUTDOWN_GRACE_SECONDS} s after SIGTERM, which the app handles gracefully.`,

  workloads: {
    api: {
      service: 'api',
      port: PORT,
      deadline: '40s',
      settle: SHORT_SETTLE,
      stopAdmission: { post: '/internal/drain' },
      activeWork: { get: '/internal/active-requests' },
    },
  },

  async play(stage) {
    const { traffic, jobs } = stage;
    const command = `${quote(process.execPath)} ${quote(join(PACKAGE_ROOT, 'examples/api/server.js'))}`;
    const units = [{ name: 'api', command, env: { LEDGER: jobs.ledger } }];
    const { leaver, destinations } = await webFleet(stage, 'api', { port: PORT, units });
    await stage.deploy();

    // Long work stops once none can reach the leaver, so that the others are done when it is.
    const whileReachable = (path: string) => (destinations().includes(leaver) ? path : undefined);
    traffic.flow(25, destinations, () => '/work?requestMs=20');
    traffic.flow(300, destinations, () => whileReachable(`/work?requestMs=${LONG_REQUEST_MS}`));
    traffic.flow(200, destinations, (serial) => whileReachable(`/work?jobMs=${JOB_MS}&id=${serial}`));
    const accepted = () =>
      traffic.exchanges.filter(({ path, endedAt, error }) => path.includes('jobMs') && endedAt && !error);
    jobs.expect(() => accepted().map(({ path }) => path.split('id=')[1]!));

    await sleep(1500);
    stage.cloud.scaleIn(leaver.instance);
    await stage.departure(leaver);
    await traffic.finish();
    await jobs.settled((accepted().at(-1)?.endedAt ?? 0) + JOB_MS + 2000);
  },
};
