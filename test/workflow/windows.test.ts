/** Windows workloads under the coordinator, with modelled instances. test/real/windows/ runs their PowerShell. */
import { parseWorkloads } from '../../config';
import { arn } from '../../rehearsal/cloud/service';
import { api, MINUTE, scenario, SECOND, sleep, tagged } from '../support/scenario';

const linux = { ...api, alertTopic: arn('sns', 'orders'), launch: {} };
const windows = { ...linux, platform: 'windows' };
const workloads = { api: windows, penguin: linux };

/** Group options for one whose new instances run `platform`. */
const launchingOn =
  (platform, options = {}) =>
  (cloud, fleet) => ({ launch: (instance) => fleet.launcher()(Object.assign(instance, { platform })), ...options });

test('an instance is drained into a warm pool, and is made ready on its return', () =>
  scenario({ workloads, group: launchingOn('Windows', { warmPool: { state: 'Stopped' } }) }, async (world) => {
    const { cloud, add, group, decided, launched, deployment } = world;
    const instance = add({ platform: 'Windows', workMs: MINUTE });
    const web = cloud.addTargetGroup({ name: 'web', tags: tagged });
    web.register(instance);
    cloud.scaleIn(instance);
    const { record } = await decided(instance);
    expect(record).toMatchObject({ outcome: 'drained', problems: [], plan: { platform: 'windows' } });
    expect(web.receivers()).toEqual([]);
    await sleep(MINUTE);
    cloud.scaleOut(group);
    expect((await launched(instance)).record.outcome).toBe('ready');
    expect([instance.app.isRunning, web.receivers(), deployment.alarms()]).toEqual([true, [instance], []]);
  }));

test.each([
  ['drain', 'Linux', 'api', /does not run Windows/],
  ['drain', 'Windows', 'penguin', /set platform: windows/],
  ['launch', 'Linux', 'api', /does not run Windows/],
])('the %s of a %s instance under the workload %s raises an alarm at once', (kind, platform, name, cause) =>
  scenario({ workloads, group: launchingOn(platform, { tags: { 'asg-drain:workload': name } }) }, async (world) => {
    const { cloud, add, group, records, logs, deployment } = world;
    const topic = cloud.sns.addTopic('orders');
    const instance = kind === 'launch' ? cloud.scaleOut(group) : add({ platform });
    if (kind === 'drain') cloud.scaleIn(instance);
    await cloud.until(() => cloud.actions.length > 0);
    await sleep(5 * SECOND);
    expect(logs().some(({ StuckDrains }) => StuckDrains)).toBe(true);
    await sleep(2 * MINUTE);
    expect(new Set(deployment.alarms().map(({ name }) => name))).toEqual(new Set(['StuckDrains']));
    expect(new Set(topic.messages.map(({ attributes }) => attributes.kind))).toEqual(new Set(['wrong-platform']));
    const [{ status, problems }] = await records(instance);
    expect(status).toBe('open');
    expect(problems).toContainEqual(
      expect.objectContaining({ code: 'wrong-platform', message: expect.stringMatching(cause) }),
    );
  }),
);

test("the registrar renders a team's Windows workload", () =>
  scenario({ workloads }, async ({ cloud, fleet, add, decided }) => {
    const settings = { platform: 'windows', service: 'WAS', port: 80, afterStop: { run: "'{{ é }}'" } };
    fleet.learn(parseWorkloads({ workloads: { site: settings } }));
    const registrar = arn('lambda', 'function:asg-drain-workloads');
    await cloud.lambda.invoke(registrar, JSON.stringify({ name: 'site', owner: 'state', settings }));
    const group = cloud.addGroup({ name: 'site', tags: { 'asg-drain:workload': 'site' } });
    await cloud.until(() => group.hooks.size > 0);
    const instance = add({ group, platform: 'Windows' });
    cloud.scaleIn(instance);
    expect((await decided(instance)).record).toMatchObject({ outcome: 'drained', proofs: ['connections'] });
  }));
