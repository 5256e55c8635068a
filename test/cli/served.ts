import { sleep, withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud } from '../../rehearsal/cloud';
import { functions } from '../../rehearsal/functions';
import { Fleet } from '../../rehearsal/model/fleet';
import { run } from '../support/cli';
import { api, helpers, MINUTE, release, tagged } from '../support/scenario';

/**
 * Deploys the coordinator, attaches the group `api`, and plays `story` on a virtual clock that starts `agoMs` before the
 * real now. Then it serves the cloud, and `cli` runs the real binary against it. Call `cloud.close()` afterwards.
 *
 * Timers of the virtual clock never fire again: what the story leaves under way stands still, and no sweep comes
 * unless a test calls `cloud.events.fireSchedules()`. What starts later runs on the real clock.
 */
export async function served(options, story = undefined) {
  const { workload = {}, workloads = { api: { ...api, ...workload } }, group = {}, agoMs = 10 * MINUTE } = options;
  const deployed = release(workloads);
  const cloud = new LocalCloud({ functions });
  const scene = await withVirtualClock(
    async () => {
      const fleet = new Fleet(cloud);
      const extra = typeof group === 'function' ? group(cloud, fleet) : group;
      const attached = cloud.addGroup({ name: 'api', tags: { ...tagged }, ...extra });
      const tools = helpers(fleet, attached, await fleet.deploy(deployed));
      const told = await story?.(tools);
      // A call that is cut off by the change of clocks would never end.
      await sleep(1);
      return { ...tools, ...told };
    },
    { start: Date.now() - agoMs },
  );
  const env = { AWS_ENDPOINT_URL: await cloud.listen() };
  return { ...scene, env, cli: (...args) => run(args, { env }) };
}
