import { MINUTE, SECOND, scenario, sleep } from '../support/scenario';
import { POLL_LAG_MS, RELEASE_LAG_MS, inCluster, work } from '../workflow/clusters';

const stepOf = ({ steps }, wanted) => steps.find(({ name }) => name === wanted);
const turnOf = (record) => ({ from: stepOf(record, 'TakeTurn').endedAt, to: record.endedAt });
const mostAtOnce = (spans) =>
  Math.max(...spans.map(({ from: at }) => spans.filter(({ from, to }) => from <= at && at < to).length));
const limited = { workload: { maxConcurrent: 1, deadline: '5m' } };

test('20 nodes with a limit of 3 are cordoned at once, heartbeated, and emptied three at a time', () =>
  inCluster(
    'eks',
    { workload: { maxConcurrent: 3, deadline: '40s', heartbeatTimeout: '1m' } },
    async ({ cloud, cluster, addNode, decided }) => {
      const nodes = Array.from({ length: 20 }, () => addNode());
      cluster.addDeployment({ name: 'web', replicas: 20, run: work({ stopMs: 11 * SECOND }) });
      const pods = [...cluster.history];
      addNode({}, { slots: 20 });
      await sleep(5 * SECOND);
      nodes.forEach((node) => cloud.scaleIn(node));
      // A batch gathers for up to a second before each of the two steps that lead there.
      await sleep(3 * SECOND);
      expect(nodes.filter((node) => !cluster.hosts.get(node).isCordoned).map(({ id }) => id)).toEqual([]);

      const drains = [];
      for (const node of nodes) drains.push(await decided(node));
      for (const { action, record } of drains) {
        expect([record.outcome, action.result]).toEqual(['drained', 'CONTINUE']);
        expect(record.deadlineAt - turnOf(record).from).toBe(40 * SECOND);
      }
      expect(mostAtOnce(pods.map(({ stop, endedAt }) => ({ from: stop.at, to: endedAt })))).toBe(3);
      expect(cluster.history.length).toBe(40);
      const last = drains.sort((a, b) => a.tookMs - b.tookMs).at(-1);
      expect(last.tookMs).toBeLessThanOrEqual(3 * SECOND + 7 * (11 * SECOND + POLL_LAG_MS));
      expect(last.action.heartbeats.length).toBeGreaterThanOrEqual(2);
    },
  ));

test('an app that queues serves on, and is drained the moment its turn comes', () =>
  scenario(limited, async ({ cloud, add, decided }) => {
    const instances = [4, 8, 12].map((minutes) => add({ workMs: minutes * MINUTE }));
    for (const instance of instances) {
      cloud.scaleIn(instance);
      await sleep(SECOND);
    }
    const records = [];
    for (const instance of instances) records.push((await decided(instance)).record);
    expect(records.map(({ outcome }) => outcome)).toEqual(['drained', 'drained', 'drained']);
    for (const index of [1, 2]) {
      const waitedMs = instances[index].app.refusingSince - records[index - 1].endedAt;
      expect(waitedMs).toBeGreaterThanOrEqual(0);
      expect(waitedMs).toBeLessThanOrEqual(RELEASE_LAG_MS);
    }
  }));

test.each([false, true])('Spot does not wait for a turn, when it was queued is %s', (wasQueued) =>
  scenario(limited, async ({ cloud, add, decided }) => {
    const [first, next, spot] = [add({ workMs: 4 * MINUTE }), add(), add({ spot: true })];
    for (const instance of wasQueued ? [first, spot, next] : [first, next]) {
      cloud.scaleIn(instance);
      await sleep(SECOND);
    }
    const warnedAt = Date.now();
    cloud.interrupt(spot);
    const { record } = await decided(spot);
    expect([record.outcome, turnOf(record).from]).toEqual(['drained', warnedAt]);
    expect(turnOf((await decided(next)).record).from).toBe((await decided(first)).record.endedAt);
  }),
);

test('a dead execution frees its place', () =>
  scenario(limited, async ({ cloud, add, decided }) => {
    const [first, next] = [add({ workMs: 4 * MINUTE }), add()];
    for (const instance of [first, next]) {
      cloud.scaleIn(instance);
      await sleep(SECOND);
    }
    // Without the sweep, nothing takes the dead execution's drain over.
    cloud.faults.invoke = ({ functionName }) =>
      functionName.includes('Reconciler') ? { error: 'Lambda.ServiceException' } : undefined;
    cloud.executions.find(({ input }) => input.includes(first.id)).end('ABORTED');
    const { record, tookMs } = await decided(next);
    expect(record.outcome).toBe('drained');
    expect(tookMs).toBeLessThanOrEqual(MINUTE + SECOND);
  }));

test('an instance that dies in the queue holds nobody up', () =>
  scenario(limited, async ({ cloud, add, decided }) => {
    const [first, dying, last] = [add({ workMs: 30 * SECOND }), add(), add()];
    for (const instance of [first, dying, last]) {
      cloud.scaleIn(instance);
      await sleep(SECOND);
    }
    cloud.ec2.kill(dying);
    const { record, tookMs } = await decided(last);
    expect(record.outcome).toBe('drained');
    expect(tookMs).toBeLessThan(MINUTE);
  }));

const asleep = { workload: { ...limited.workload, heartbeatTimeout: '1h' } };

async function leaveInOrder(cloud, instances) {
  for (const instance of instances) {
    cloud.scaleIn(instance);
    await sleep(SECOND);
  }
  return instances;
}

test('only the first in the queue checks for a slot, and nobody asks whether a queued instance is alive', () =>
  scenario(asleep, async ({ cloud, add, calls }) => {
    await leaveInOrder(cloud, [add({ workMs: 4 * MINUTE }), add(), add()]);
    await sleep(3.5 * MINUTE);
    const checks = cloud.executions.map(({ history }) => history.filter(({ state }) => state === 'TakeTurn').length);
    expect(checks).toEqual([1, 4, 1]);
    expect(calls('DescribeInstanceInformation')).toEqual([]);
  }));

test('the sweep wakes a drain that was never told that it is first in the queue', () =>
  scenario(asleep, async ({ cloud, add, decided }) => {
    const [, second, third] = await leaveInOrder(cloud, [add({ workMs: 30 * SECOND }), add(), add()]);
    cloud.faults.call = ({ action, input, caller }) =>
      action === 'SendTaskSuccess' && input.output === '{}' && !caller.includes('Reconciler')
        ? { error: 'throttle' }
        : undefined;
    const [ahead, behind] = [(await decided(second)).record, (await decided(third)).record];
    expect(behind.outcome).toBe('drained');
    expect(turnOf(behind).from - ahead.endedAt).toBeLessThanOrEqual(MINUTE);
  }));

test('a queued instance whose death no event tells of ends within a minute', () =>
  scenario(asleep, async ({ cloud, add, decided }) => {
    const [, , dying] = await leaveInOrder(cloud, [add({ workMs: 4 * MINUTE }), add(), add()]);
    cloud.faults.event = ({ source }) => (source === 'aws.ec2' ? [] : undefined);
    cloud.ec2.kill(dying);
    const { record, tookMs } = await decided(dying);
    expect(record.outcome).toBe('gone');
    expect(tookMs).toBeLessThanOrEqual(MINUTE + 5 * SECOND);
  }));

test('a queued ECS instance stays ACTIVE', () =>
  inCluster('ecs', limited, async ({ cloud, cluster, addNode, decided }) => {
    const nodes = [addNode(), addNode()];
    cluster.runTask(nodes[0], work({ lifeMs: MINUTE }));
    for (const node of nodes) {
      cloud.scaleIn(node);
      await sleep(SECOND);
    }
    expect(nodes.map((node) => cluster.hosts.get(node).status.now)).toEqual(['DRAINING', 'ACTIVE']);
    expect((await decided(nodes[1])).record.outcome).toBe('drained');
  }));
