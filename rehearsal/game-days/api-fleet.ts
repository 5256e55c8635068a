import type { WorkloadProps } from '../../lambdas/core/config';
import type { Stage } from '../stage/stage';
import { CONTROL_PORT, exampleUnit } from './examples';
import { SHORT_SETTLE, webFleet } from './web-fleet';

export const LONG_REQUEST_MS = 9000;
const PORT = 8080;

export const API: WorkloadProps = {
  service: 'api',
  port: PORT,
  drainable: true,
  deadline: '40s',
  settle: SHORT_SETTLE,
};

/** The example API behind a load balancer. */
export async function apiFleet(stage: Stage) {
  const units = [exampleUnit(stage, 'api', 'server.js')];
  const { leaver, destinations } = await webFleet(stage, 'api', { port: PORT, controlPort: CONTROL_PORT, units });

  /** Long work stops once none can reach the leaver, so that the others are done when it is. */
  const sendLongWork = (everyMs: number, pathOf: (serial: number) => string) =>
    stage.traffic.flow(everyMs, destinations, (serial) =>
      destinations().includes(leaver) ? pathOf(serial) : undefined,
    );

  function sendRequests() {
    stage.traffic.flow(25, destinations, () => '/work?requestMs=20');
    sendLongWork(300, () => `/work?requestMs=${LONG_REQUEST_MS}`);
  }
  return { leaver, sendRequests, sendLongWork };
}
