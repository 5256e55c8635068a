import { connect } from '../../cli/account';
import { ask, pacedAsk } from '../../cli/live';
import { toJson } from '../../cli/output';
import { draw } from '../../cli/status/draw';
import { readStatus } from '../../cli/status/read';
import { HOUR, MINUTE, scenario, SECOND, sleep } from '../support/scenario';
import { inCluster, work } from '../workflow/clusters';

const accountIn = (cloud) => connect({}, cloud.clientConfig(), cloud.eks.tls({ name: 'user' }));
const isRead = (action) => /^(Describe|List|Get|Query|get|list)/.test(action);

test('status has a fresh count before the first report, and the drain does not notice', () =>
  scenario({}, async ({ cloud, add, records, calls }) => {
    const [account, instance] = [await accountIn(cloud), add({ workMs: HOUR })];
    cloud.scaleIn(instance);
    await sleep(20 * SECOND);
    const [before, wakes] = [await records(instance), calls('SendTaskSuccess').length];
    expect(before[0].samples).toEqual([]);
    const { draining, now } = await readStatus(account);
    expect(draining).toMatchObject([{ step: 'WaitForIdle', activeWork: 1, liveUnavailable: null }]);
    expect(now - draining[0].sampledAt).toBeLessThan(5 * SECOND);
    await sleep(10 * SECOND);
    expect([await records(instance), calls('SendTaskSuccess').length]).toEqual([before, wakes]);

    expect((await readStatus(account, { group: 'api', workload: 'api' })).draining).toHaveLength(1);
    cloud.addGroup({ name: 'other', tags: { 'asg-drain:workload': 'api' } });
    await sleep(2 * MINUTE);
    expect((await readStatus(account, { group: 'other' })).draining).toEqual([]);
    await expect(readStatus(account, { workload: 'apj' })).rejects.toThrow('There are: api.');
    await expect(readStatus(account, { group: 'apj' })).rejects.toThrow('No group "apj"');
  }));

test('without an answer, status gives the last count, its age and the reason', () =>
  scenario({}, async ({ cloud, add }) => {
    const account = await accountIn(cloud);
    const [sound, ...others] = [add({ workMs: HOUR }), add({ agent: 'offline' }), add({ agent: 'stuck' })];
    [sound, ...others].forEach((instance) => cloud.scaleIn(instance));
    await sleep(110 * SECOND);
    const rowsOf = ({ draining }) => [sound, ...others].map(({ id }) => draining.find((row) => row.instanceId === id));
    const askedAt = Date.now();
    expect(rowsOf(await readStatus(account)).map((row) => row.liveUnavailable)).toEqual([
      null,
      'The SSM agent is not online.',
      'No answer came within 3 s.',
    ]);
    expect(Date.now() - askedAt).toBeLessThan(5 * SECOND);

    cloud.faults = {
      call: ({ action, caller }) => (action === 'SendCommand' && caller === 'user' ? { error: 'denied' } : undefined),
    };
    const status = await readStatus(account);
    expect(rowsOf(status)[0].activeWorkText).toMatch(/^1, \d\ds ago$/);
    expect(draw(status, {})).toMatch(
      /No live count for .*last reported one is shown.*not allowed to call ssm:SendCommand/,
    );
  }));

test('of 1,000 drains 50 are asked, with one command, and a watch asks again only after 50 s', () =>
  scenario({}, async ({ cloud, add, records }) => {
    const instance = add({ workMs: HOUR });
    cloud.scaleIn(instance);
    await sleep(5 * SECOND);
    const [record] = await records(instance);
    const many = Array.from({ length: 1000 }, (_, n) => ({ ...record, instanceId: `i-${n}`, deadlineAt: -n }));
    const commands = {
      agents: jest.fn(async (ids) => ids.map((InstanceId) => ({ InstanceId, PingStatus: 'Online' }))),
      sendReadOnly: jest.fn(async () => 'id'),
      readAll: jest.fn(async () => []),
    };
    const [watch, account] = [pacedAsk(), { commands } as any];
    const answers = await watch(account, many);
    expect([answers.get('i-999').unavailable, answers.get('i-0').unavailable]).toEqual([
      expect.stringContaining('No answer'),
      expect.stringContaining('--group'),
    ]);
    expect(commands.readAll.mock.calls.length).toBeLessThanOrEqual(5);
    await sleep(45 * SECOND);
    await watch(account, many);
    expect(commands.sendReadOnly.mock.calls.map((call: any[]) => call[1].length)).toEqual([50]);

    await sleep(5 * SECOND);
    commands.sendReadOnly.mockRejectedValue(Object.assign(new Error('no'), { name: 'InvalidParameters' }));
    expect((await watch(account, many)).get('i-999').unavailable).toContain('earlier release');
  }));

test.each([
  ['eks', (cluster, node) => cluster.addPod(node, { name: 'report', kind: 'job', run: work() }), 'job'],
  ['ecs', (cluster, node) => cluster.runTask(node, work()), 'standalone'],
])('what holds a node of %s is read, and nothing is changed', (preset, start, filter) =>
  inCluster(preset, { cluster: { rbac: undefined } }, async ({ cloud, cluster, addNode, records }) => {
    const [account, node] = [await accountIn(cloud), addNode()];
    cloud.eks.accessEntries.set('operator', { cluster: 'main', role: 'user' });
    start(cluster, node);
    await sleep(5 * SECOND);
    cloud.scaleIn(node);
    await sleep(30 * SECOND);
    const [open, before] = [await records(node), cloud.calls.length];
    const answer = (await ask(account, open)).get(node.id);
    expect(answer).toMatchObject({ sample: [Date.now(), 1], holders: [{ filter, count: 1 }] });
    const own = cloud.calls.slice(before).filter(({ caller }) => caller === 'user');
    expect(own.length).toBeGreaterThan(0);
    expect(own.map(({ action }) => action).filter((action) => !isRead(action))).toEqual([]);
  }),
);

test('a released instance leaves the retained at once, and its drain counts once', () =>
  scenario({ workload: { deadline: '2m', defaultResult: 'retain' } }, async ({ cloud, add, decided }) => {
    const [account, instance] = [await accountIn(cloud), add({ workMs: HOUR })];
    cloud.scaleIn(instance);
    await decided(instance);
    await sleep(10 * SECOND);
    expect((await readStatus(account)).retained).toHaveLength(1);
    await account.capacity.terminate('api', instance.id, { shrink: false });
    await decided(instance, 2);
    for (const waitMs of [2 * SECOND, 5 * MINUTE]) {
      await sleep(waitMs);
      const { retained, drains } = await readStatus(account);
      expect([retained, drains.outcomes]).toEqual([[], { deadline: 1 }]);
    }
  }));

test.each([0, 50, 1000])('a replay of a healthy drain leaves no problem, with calls of %d ms', (apiMs) =>
  scenario({ latencies: { apiMs } }, async ({ cloud, add, start, decided }) => {
    const instance = add({ workMs: 2 * MINUTE });
    cloud.scaleIn(instance);
    await sleep(30 * SECOND);
    start({ instanceId: instance.id });
    expect((await decided(instance)).record).toMatchObject({ fence: 2, outcome: 'drained', problems: [] });
  }),
);

test('JSON holds no character that a terminal acts on, and parses to the same text', () => {
  const data = { 'k\u009b': ['\u001b[2J\u007f\u0085\u202e\u2028\u{e0041}\n', 'é 😀'] };
  const text = toJson(data, 2);
  expect(JSON.parse(text)).toEqual(data);
  expect(text.replace(/[\n -~]/g, '')).toBe('é😀');
});
