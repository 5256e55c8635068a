/** Mass drains that a limit holds back: `maxConcurrent`, Lambda's quota or Auto Scaling's rate. On the virtual clock. */
import { seededRandom, sleep } from '../../rehearsal/clock';
import { ModelApp } from '../../rehearsal/model/app';
import { lightened } from './lighten';
import { HTTP, limitRates, limitedCalls, mean, row, simulated, tags } from './world';

const SECOND = 1000;
/** A target group takes no more by default. */
const LARGEST_GROUP = 1000;

/** A time for each instance, drawn evenly from that range of seconds. */
function drawMs(count, [least, most], seed) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, () => Math.round((least + random() * (most - least)) * SECOND));
}

/** When the last instance is released, if every call that Auto Scaling allows completes one whose work has ended. */
function floorSeconds(workMs, { burst, refillPerSecond }) {
  const latestFirst = workMs.toSorted((a, b) => b - a);
  return Math.max(...latestFirst.map((ms, later) => ms / SECOND + Math.max(0, later + 1 - burst) / refillPerSecond));
}

/** The instances of one group are behind a tagged target group. Those of several groups have one attached to each. */
function addInstances({ cloud, fleet, group }, workMs) {
  const add = (to, ms) => fleet.add({ group: to }, new ModelApp().workFor(ms));
  if (workMs.length <= LARGEST_GROUP) {
    const web = cloud.addTargetGroup({ name: 'web', tags });
    const instances = workMs.map((ms) => add(group, ms));
    instances.forEach((instance) => web.register(instance));
    return instances;
  }
  return workMs.map((ms, index) => add(cloud.autoScaling.find(`part-${Math.floor(index / LARGEST_GROUP)}`), ms));
}

function addGroups(cloud, count) {
  for (let part = 0; count > LARGEST_GROUP && part < count / LARGEST_GROUP; part++) {
    const name = `part-${part}`;
    cloud.addGroup({ name, tags, targetGroups: [cloud.addTargetGroup({ name, delaySeconds: 30 })] });
  }
  return {};
}

/** A run of several groups takes minutes, so it shows its progress. */
async function allEnded(cloud, count) {
  for (let seconds = 0, released = 0; released < count; seconds += 20) {
    if (count > LARGEST_GROUP) console.error(`${released} of ${count} released after ${seconds} simulated seconds`);
    await sleep(20 * SECOND);
    released = cloud.actions.filter(({ closedAt }) => closedAt).length;
  }
  while (cloud.executions.some(({ status }) => status === 'RUNNING')) await sleep(SECOND);
}

export function massDrain({ count, work, stop = [0, 0], settings = {}, share = 1, quota = 1000, seed = 1 }) {
  const options = { workload: { ...HTTP, ...settings }, group: (cloud) => addGroups(cloud, count), seed };
  return simulated(options, async (world) => {
    const { cloud, deployment } = world;
    limitRates(cloud, share);
    cloud.lambda.quota = quota;
    const workMs = drawMs(count, work, seed);
    const instances = addInstances(world, workMs);
    drawMs(count, stop, seed + 1).forEach((ms, index) => (instances[index].app.stopMs = ms));
    const startedAt = Date.now();
    instances.forEach((instance) => cloud.scaleIn(instance));
    await lightened(cloud, () => allEnded(cloud, count));

    const drained = (await deployment.records()).filter(({ outcome }) => outcome === 'drained');
    const sweepChecks = cloud.calls.filter(({ service, caller }) => service === 'ec2' && /Reconciler/.test(caller));
    return {
      floor: floorSeconds(workMs, cloud.rateLimits.autoscaling[0]),
      released: (Math.max(...cloud.actions.map(({ closedAt }) => closedAt)) - startedAt) / SECOND,
      expired: cloud.actions.filter(({ by }) => by !== 'call').length,
      unclean: count - drained.length,
      heartbeats: mean(cloud.actions.map(({ heartbeats }) => heartbeats.length)),
      transitions: cloud.executions.reduce((sum, { transitions }) => sum + transitions, 0) / count,
      calls: (limitedCalls(cloud).length + sweepChecks.length) / count,
    };
  });
}

const harm = (name, { expired, unclean }) =>
  row(`${name}: expired hooks and unclean drains`, 'drains', expired + unclean, 0);

function* againstFloor(name, result, factor) {
  const { released, floor, calls } = result;
  yield row(`${name}: all released`, 's', released, factor * floor, { 'the floor': floor, 'calls per drain': calls });
  yield harm(name, result);
}

/** A heartbeat is one call, and three transitions: the wait, the task and its Choice. */
export async function* queue() {
  for (const count of [25, 100]) {
    const name = `${count} instances, three at a time`;
    // Work would end while its instance queues, so it is the app's stop that keeps a slot taken.
    const settings = { maxConcurrent: 3 };
    const result = await massDrain({ count, work: [0, 0], stop: [20, 80], settings, seed: count });
    const { transitions, calls, heartbeats, released } = result;
    const context = { 'heartbeats per drain': heartbeats, 'all released, s': released };
    yield row(`${name}: transitions apart from heartbeats`, 'per drain', transitions - 3 * heartbeats, 40, context);
    yield row(`${name}: calls apart from heartbeats`, 'per drain', calls - heartbeats, 25);
    yield harm(name, result);
  }
}

export async function* quota() {
  const name = '1,000 instances under a Lambda quota of 10';
  yield* againstFloor(`${name}, 60 s of work`, await massDrain({ count: 1000, work: [60, 60], quota: 10 }), 1.25);
  const varied = await massDrain({ count: 1000, work: [30, 150], quota: 10, seed: 2 });
  yield* againstFloor(`${name}, 30 to 150 s of work`, varied, 1.25);
}

export const tenThousand = (share) =>
  async function* () {
    const result = await massDrain({ count: 10_000, work: [30, 90], settings: { heartbeatTimeout: '1h' }, share });
    yield* againstFloor(`10,000 instances${share === 1 ? '' : ', half rates'}`, result, 1.1);
  };
