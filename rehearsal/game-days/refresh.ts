import { sleep } from '../clock';
import { SHUTDOWN_GRACE_SECONDS } from '../stage/live-instance';
import { API, apiTemplate, sendLightTraffic, SLOW_REQUEST_MS } from './api-fleet';
import type { GameDay } from './game-day';
import { startRefresh } from './triggers';
import { deregistrationDelaySeconds, webFleet } from './web-fleet';

export const refresh: GameDay = {
  summary:
    'An instance refresh replaces both instances of an API, one at a time and each after its replacement is in ' +
    `service. Some requests take ${SLOW_REQUEST_MS / 1000} s. Times are shortened: the deregistration delay is ` +
    `${deregistrationDelaySeconds()} s, and a shutdown allows ${SHUTDOWN_GRACE_SECONDS} s after SIGTERM.`,

  workloads: { api: API },

  async play(stage) {
    const fleet = await webFleet(stage, 'api', apiTemplate(stage), { size: 2 });
    await stage.deploy();
    sendLightTraffic(stage, fleet);
    await sleep(500);
    stage.say('the instance refresh starts');
    startRefresh(stage, fleet.group, true);
    for (const leaver of fleet.first) {
      await stage.departure(leaver);
      // Its drain was left to the user, and the refresh waits with it.
      if (leaver.instance.lifecycleState.endsWith(':Wait')) break;
    }
    await stage.traffic.finish();
  },
};
