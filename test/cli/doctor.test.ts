import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { connect } from '../../cli/account';
import { examine } from '../../cli/doctor/examine';
import { surveyOf } from '../../cli/doctor/survey';
import { ModelApp } from '../../rehearsal/model/app';
import { api, HOUR, MINUTE, SECOND, sleep } from '../support/scenario';
import { served } from './served';

const workloads = {
  api,
  short: { ...api, deadline: '1m' },
  store: { preset: 'stateful', service: 'store', volume: { mount: '/data' }, stop: { timeout: '30s' } },
  patient: { service: 'api', port: 8080 },
  worker: { preset: 'queue-worker', service: 'worker', rebalance: 'replace' },
  tagged: api,
  site: { platform: 'windows', service: 'WAS', port: 80 },
  pooled: api,
  tasks: { preset: 'ecs', cluster: 'shop' },
  pods: { preset: 'eks', cluster: 'shop' },
};
const tags = (workload) => ({ [WORKLOAD_TAG]: workload });
const run = () => ({ ready: Promise.resolve(), ended: new Promise(() => {}), terminate() {}, kill() {} });
const HOSTILE = 'apj\u001b[2J';

/** Changes what the machine answers to an inspection. */
function answering(instance, edit) {
  const runStep = instance.machine.runStep.bind(instance.machine);
  instance.machine.runStep = async (...args) => {
    const result = await runStep(...args);
    return { ...result, stdout: edit(result.stdout) };
  };
}

/** The group `api` is sound, and each other one has mistakes. */
async function plant({ cloud, fleet, add, decided, deployment }) {
  const group = (name, workload, options = {}) =>
    cloud.addGroup({ name, tags: tags(workload), deletionProtection: 'prevent-force-deletion', ...options });
  const member = (group, options = {}, quirk = undefined) => fleet.add({ group, ...options }, new ModelApp(quirk));

  member(cloud.addGroup({ name: 'stranger', targetGroups: [cloud.addTargetGroup({ name: 'stranger' })] }));
  group('typo', HOSTILE);
  const unhooked = group('unhooked', 'api');
  const unreachable = group('unreachable', 'api');
  [{ agent: 'offline' }, { agent: 'unregistered' }, { platform: 'Windows' }].forEach((one) => member(unreachable, one));
  member(group('windows', 'site'), { platform: 'Windows' });
  const mixed = group('mixed', 'site');
  member(mixed);
  answering(member(mixed, { platform: 'Windows' }), (text) =>
    text.replace(/^(\d+) inspected/m, '$1 app 1 refusesStop yes\n$&'),
  );
  member(group('nonsense', 'api'), {}, 'answers-nonsense');
  answering(member(group('image', 'store')), (text) =>
    text
      .replace('1min 30s', '10min')
      .replace(/^(\d+) inspected/m, '$1 missing flock\n$1 app 1 ownTimeout graceful-timeout 120\n$&'),
  );
  const facts = ['ownTimeout graceful-timeout 120', 'stopCommandLimit --retry QUIT/5', 'stopSignal TERM', 'shell yes'];
  answering(member(group('patient', 'patient')), (text) =>
    text
      .replace('1min 30s', '5s')
      .replace(/^(\d+) inspected/m, `${facts.map((fact) => `$1 app 1 ${fact}\n`).join('')}$&`),
  );
  member(group('stopped', 'store')).app.end('killed');

  const nlb = cloud.addTargetGroup({ name: 'nlb', protocol: 'TCP', delaySeconds: 10, terminatesConnections: true });
  member(group('hasty', 'short', { targetGroups: [nlb, cloud.addTargetGroup({ name: 'alb', delaySeconds: 0 })] }));
  cloud.addTargetGroup({ name: 'loose', delaySeconds: 900, tags: tags('tagged') });
  member(group('unregistered', 'tagged'));
  cloud
    .addTargetGroup({ name: 'pool', tags: tags('pooled') })
    .register(member(group('pool', 'pooled', { warmPool: {} })));

  const store = group('store', 'store', { hooks: [{ name: 'backup', heartbeatSeconds: 300 }] });
  cloud.ebs.addVolume({ tags: tags('store'), attachedTo: member(store), deleteOnTermination: true });
  member(group('worker', 'worker', { maxSize: 1 }));
  const forgotten = group('forgotten', 'api', {
    hooks: [{ name: 'old', heartbeatSeconds: 900, defaultResult: 'CONTINUE' }],
  });

  const ecs = cloud.ecs.addCluster('shop');
  ecs.join(member(group('tasks', 'tasks', { maxSize: 1 })));
  ecs.addService({ name: 'frozen', run, maximumPercent: 100 });
  ecs.addService({ name: 'supple', run });
  const eks = cloud.eks.addCluster('shop');
  eks.join(member(group('pods', 'pods', { maxSize: 1 })));
  eks.addDeployment({ name: 'frozen', replicas: 1, budget: { minAvailable: 1 }, run });
  eks.addDeployment({ name: 'supple', replicas: 2, budget: { minAvailable: 1 }, run });

  await sleep(2 * MINUTE);
  cloud.scaleIn(member(forgotten));
  const leavers = Array.from({ length: 5 }, () => add({ workMs: 20 * SECOND }));
  leavers.forEach((leaver) => cloud.scaleIn(leaver));
  await Promise.all(leavers.map((leaver) => decided(leaver)));
  add();
  await sleep(16 * MINUTE);
  unhooked.hooks.delete(deployment.hook);
  store.onAbandon = 'terminate';
  return { queue: cloud.sqs.addQueue('jobs').url };
}

let scene, all, calls;
beforeAll(async () => {
  const group = (cloud) => ({ targetGroups: [cloud.addTargetGroup({ name: 'web' })] });
  scene = await served({ workloads, group, agoMs: HOUR }, plant);
  // Its API server is reached in process alone.
  scene.cloud.autoScaling.groups.get('pods').tags = {};
  const before = scene.cloud.calls.length;
  all = await scene.cli('doctor', '--json', '--queue', scene.queue);
  calls = scene.cloud.calls.slice(before).filter(({ caller }) => caller === 'user');
  scene.cloud.autoScaling.groups.get('pods').tags = tags('pods');
}, 60_000);
afterAll(() => scene.cloud.close());

const of = (notes, name) =>
  notes.filter(({ group }) => group === name).map(({ check, message }) => `${check}: ${message}`);

test.each([
  ['typo', [/^tag: .*not deployed/]],
  ['unhooked', [/^hooks: The terminate hook .* is missing/]],
  ['unreachable', [/^ssm: SSM has never seen/, /^ssm: .*offline/, /^ssm: .*needs Linux/]],
  ['windows', []],
  ['mixed', [/^ssm: .*needs Windows/, /^units: WAS does not accept a stop/]],
  ['nonsense', [/^probes: .*not a count/]],
  ['image', [/^tools: .*flock/, /^app-timeout: .*2m .*at most 30s/, /^volumes/]],
  ['patient', []],
  ['stopped', [/^units: store is not running/, /^volumes/]],
  [
    'hasty',
    [/^deadline: nlb .*2m20s/, /^deadline: alb .*30s/, /^deregistration-delay: .*alb is 0s/, /^nlb-connections/],
  ],
  ['unregistered', [/^deregistration-delay: .*15m/, /^registration: .*nothing has registered/]],
  ['pool', [/^registration: .*warm pool/]],
  ['store', [/^retention/, /cuts off the hook backup/, /backup abandons after 5m/, /^volumes: .*DeleteOnTermination/]],
  ['worker', [/^queue-visibility: .*jobs .*30s/, /^spare-capacity/]],
  ['forgotten', [/^expired-hooks: .*hook old/]],
  ['tasks', [/^spare-capacity: .*MEMORY/, /^disruption-budgets: The service frozen/]],
])('finds the mistakes of the group %s, and no others', (group, patterns) => {
  expect(of(all.json.findings, group)).toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
});

test('advises where a stop would be cut short, and not on a TimeoutStopSec that the drain overrides', () => {
  expect(of(all.json.advice, 'image')).toEqual([expect.stringMatching(/^systemd-timeout: .*allows 10m.*at most 30s/)]);
  expect(all.json.advice.filter(({ group }) => group === 'patient')).toMatchObject([
    { check: 'proof', message: expect.stringContaining('is a shell') },
    { check: 'systemd-timeout', remedy: expect.stringContaining('stop: { signal: QUIT }') },
    { check: 'app-timeout', message: expect.stringContaining('gives itself 2m') },
  ]);
});

test('exits 1 on a finding, gives each a remedy, and only reads', () => {
  expect(all.code).toBe(1);
  expect(all.json.findings.filter(({ remedy }) => !remedy)).toEqual([]);
  const others = calls.filter(({ action }) => !/^(Describe|List|Get|BatchGet|Query)/.test(action));
  expect(new Set(others.map(({ action, input }) => `${action} ${input.Parameters?.orders[0].split(':')[3]}`))).toEqual(
    new Set(['SendCommand inspect']),
  );
});

test('asks nothing about groups that are not tagged', () => {
  const isOfAccount = ({ action }) => action === 'GetAccountSettings';
  expect(calls.filter(isOfAccount)).toHaveLength(1);
  const inputs = calls.filter((call) => !isOfAccount(call)).map(({ input }) => JSON.stringify(input));
  expect(inputs.length).toBeGreaterThan(0);
  expect(inputs.filter((input) => input.includes('stranger') || input === '{}')).toEqual([]);
});

test('finds nothing in a sound group, and advises from its past drains', async () => {
  const { code, stdout } = await scene.cli('doctor', '--group', 'api');
  expect([code, of(all.json.findings, 'api')]).toEqual([0, []]);
  expect(stdout).toMatch(/advice +past-drains: The work of the last 5 drains.*\n +→ deadline: 1m/);
  expect(stdout).toMatch(/idle after the deregistration delay of web, 5m.*\n +→ Lower it to 30s/);
  expect(stdout).toMatch(/not checked +app-timeout/);
});

test('never counts as passed what it could not check', () => {
  const { passed } = all.json.groups.find(({ group }) => group === 'unreachable');
  expect(of(all.json.notChecked, 'unreachable')).toContain(
    'probes: No instance in service could be reached through SSM.',
  );
  expect(passed).not.toContain('probes');
});

test("reads disruption budgets with the operator's rights, and says so when it may not", async () => {
  const { cloud } = scene;
  const account = await connect({}, cloud.clientConfig());
  const notes = async () =>
    (await examine(surveyOf(account, { group: 'pods' }, cloud.eks.tls({ name: 'user' }))))[0].notes
      .filter(({ check }) => check === 'spare-capacity' || check === 'disruption-budgets')
      .map(({ kind, message }) => `${kind} ${message}`);
  expect(await notes()).toEqual([
    expect.stringMatching(/^notChecked Your credentials are not allowed to list nodes in shop/),
    expect.stringMatching(/^notChecked Your credentials are not allowed to list poddisruptionbudgets in shop/),
  ]);
  cloud.eks.accessEntries.set('operator', { cluster: 'shop', role: 'user' });
  expect(await notes()).toEqual([
    expect.stringMatching(/^finding shop has no second node/),
    expect.stringMatching(/^finding The disruption budget default\/frozen needs 1 of 1/),
  ]);
});

test('prints a hostile tag as text, with the nearest workload', async () => {
  const { stdout } = await scene.cli('doctor', '--group', 'typo');
  expect(stdout).toContain('"apj\\u{1b}[2J"');
  expect(stdout).toContain('asg-drain attach typo api');
});
