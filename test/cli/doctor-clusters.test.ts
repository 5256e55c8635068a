import { connect } from '../../cli/account';
import { examine } from '../../cli/doctor/examine';
import { surveyOf } from '../../cli/doctor/survey';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { sleep, withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud } from '../../rehearsal/cloud';
import { functions } from '../../rehearsal/functions';
import { Fleet } from '../../rehearsal/model/fleet';
import { HOUR, release } from '../support/scenario';

const workloads = {
  pods: { preset: 'eks', cluster: 'shop' },
  runners: { preset: 'eks', cluster: 'shop', waitFor: ['ci/runner-*'] },
  small: { preset: 'eks', cluster: 'small' },
  locked: { preset: 'eks', cluster: 'locked' },
  tasks: { preset: 'ecs', cluster: 'shop', stopLast: ['family:logs'] },
  kept: { preset: 'ecs', cluster: 'shop', defaultResult: 'retain' },
  mended: { preset: 'ecs', cluster: 'shop', stopLast: ['family:logs', 'family:standalone'] },
};
const run = () => ({ ready: Promise.resolve(), ended: new Promise(() => {}), terminate() {}, kill() {} });
const nodeGroup = {
  tags: { 'eks:nodegroup-name': 'blue' },
  hooks: [{ name: 'Terminate-LC-Hook', heartbeatSeconds: 1800, defaultResult: 'CONTINUE' }],
};
const handler = (env, more = {}) => ({
  image: 'public.ecr.aws/aws-ec2/aws-node-termination-handler:v1.25.6',
  env: Object.entries(env).map(([name, value]) => ({ name, value })),
  ...more,
});
const CHART_DEFAULTS = { ENABLE_ASG_LIFECYCLE_DRAINING: 'true', ENABLE_SQS_TERMINATION_DRAINING: 'false' };

let examined, calls, unchecked;

/** Each group shows one thing. It looks after a day, so that tasks have grown old. */
async function story(cloud) {
  const fleet = new Fleet(cloud);
  const [eks, ecs] = [cloud.eks.addCluster('shop'), cloud.ecs.addCluster('shop')];
  cloud.eks.accessEntries.set('operator', { cluster: 'shop', role: 'user' });
  const member = (name, workload, cluster, { tags = {}, instanceTags = {}, ...options } = {}) => {
    const group = cloud.addGroup({ name, tags: { [WORKLOAD_TAG]: workload, ...tags }, cluster, ...options });
    const instance = fleet.add({ group, tags: instanceTags });
    cluster.join(instance);
    return instance;
  };
  const node = (name, options = {}) => member(name, 'pods', eks, options);
  const put = ({ privateDnsName: nodeName }, name, container, podIP = undefined, { store } = eks) =>
    store.put('pods', {
      metadata: { name, namespace: 'default', uid: name, creationTimestamp: new Date().toISOString() },
      spec: { nodeName, containers: [container] },
      status: { phase: 'Running', podIP },
    });

  ecs.runTask(member('agents', 'tasks', ecs), run);
  ecs.runTask(member('mended', 'mended', ecs), run);
  const young = member('jobs', 'tasks', ecs);
  await sleep(25 * HOUR);
  ecs.runTask(young, run);
  member('managed', 'tasks', ecs, { managedDraining: true });
  member('managed-kept', 'kept', ecs, { managedDraining: true });

  node('plain');
  member('locked', 'locked', cloud.eks.addCluster('locked'));
  node('node-group', nodeGroup);
  member('node-group-runners', 'runners', eks, nodeGroup);
  node('claimed', { instanceTags: { 'karpenter.sh/nodepool': 'default', 'karpenter.k8s.aws/ec2nodeclass': 'al2023' } });
  const system = node('system', { instanceTags: { 'karpenter.sh/discovery': 'shop' } });
  const controller = { image: 'public.ecr.aws/karpenter/controller:1.5.0' };
  put(system, 'karpenter-1', controller);
  const small = cloud.eks.addCluster('small');
  cloud.eks.accessEntries.set('operator of small', { cluster: 'small', role: 'user' });
  put(member('crowded', 'small', small), 'karpenter-1', controller, undefined, small);
  small.join(fleet.add({})).patch({ metadata: { labels: { 'karpenter.sh/nodepool': 'default' } } });
  put(system, 'queue-1', handler({ ENABLE_SQS_TERMINATION_DRAINING: 'true' }));
  put(system, 'queue-2', handler({ ENABLE_SQS_TERMINATION_DRAINING: 'true' }));
  node('queued', { instanceTags: { 'aws-node-termination-handler/managed': '' } });
  put(node('imds'), 'imds-1', handler(CHART_DEFAULTS));
  put(node('imds-spot'), 'imds-2', handler(CHART_DEFAULTS, { args: ['--enable-asg-lifecycle-draining=false'] }));
  put(node('imds-cordon'), 'imds-3', handler({ ...CHART_DEFAULTS, CORDON_ONLY: 'true' }));
  put(node('imds-unread'), 'imds-4', handler(CHART_DEFAULTS, { envFrom: [{ configMapRef: { name: 'settings' } }] }));

  const web = node('web');
  const nlb = cloud.addTargetGroup({ name: 'nlb', protocol: 'TCP', targetType: 'ip' });
  for (const last of [1, 2, 3]) put(web, `web-${last}`, { image: 'web' }, `10.9.0.${last}`);
  for (const last of [1, 2]) nlb.addTarget(`10.9.0.${last}`, 8080);

  await fleet.deploy(release(workloads));
  const account = await connect({}, cloud.clientConfig());
  const doctor = (scope) => examine(surveyOf(account, scope, cloud.eks.tls({ name: 'user' })));
  const before = cloud.calls.length;
  examined = await doctor({});
  calls = cloud.calls.slice(before).filter(({ caller }) => caller === 'user');

  cloud.faults = { call: ({ action }) => (action === 'DescribeTargetHealth' ? { error: 'denied' } : undefined) };
  [unchecked] = await doctor({ group: 'web' });
}

beforeAll(async () => {
  const cloud = new LocalCloud({ functions });
  await withVirtualClock(() => story(cloud).finally(() => cloud.close()));
}, 60_000);

const CHECKS = /^(managed-|karpenter|termination-handler|ip-targets|standalone-tasks|other-hooks)/;
const notesOf = (name) =>
  examined
    .find(({ group }) => group === name)
    .notes.filter(({ check }) => CHECKS.test(check))
    .map(({ kind, check, message, remedy }) => `${kind} ${check}: ${message} ${remedy}`);

test.each([
  ['plain', []],
  ['node-group', [/^advice managed-node-group: .*group blue.*times out after 30m/]],
  ['node-group-runners', [/^finding managed-node-group: .*relies on waitFor/]],
  ['managed', [/^advice managed-draining: .*48h.*answers CONTINUE/]],
  ['managed-kept', [/^finding managed-draining: .*For retain to work/]],
  ['claimed', [/^finding karpenter: .*no hook holds/]],
  ['system', [/^advice karpenter: .*default\/karpenter-1.*as there is now/]],
  ['crowded', [/^advice karpenter: .*No other node can take the controller/]],
  ['queued', [/^finding termination-handler: .*queue mode.*completes whichever hook/]],
  ['imds', [/^finding termination-handler: .*IMDS mode.*every scale-in/]],
  ['imds-spot', [/^advice termination-handler: .*On a Spot warning or scheduled maintenance it evicts/]],
  ['imds-cordon', [/^advice termination-handler: .*evict nothing/]],
  ['imds-unread', [/^notChecked termination-handler: .*ConfigMap/]],
  ['web', [/^finding ip-targets: Each of default\/web-1, default\/web-2 is an IP target of nlb.*2m30s/]],
  ['agents', [/^finding standalone-tasks: .*stopLast: \[family:logs, family:standalone\]/]],
  ['mended', []],
  ['jobs', []],
  [
    'locked',
    [/^notChecked karpenter: .*not allowed to list/, /^notChecked termination-handler/, /^notChecked ip-targets/],
  ],
])('says what there is to say of the group %s, and no more', (group, patterns) => {
  expect(notesOf(group)).toEqual(patterns.map((pattern) => expect.stringMatching(pattern)));
});

test('does not pass pods whose target groups it may not read', () => {
  expect(unchecked.notes).toContainEqual(expect.objectContaining({ check: 'ip-targets', kind: 'notChecked' }));
  expect(unchecked.passed).not.toContain('ip-targets');
});

test('reads a cluster and its IP targets once, whatever the number of groups', () => {
  // Two Kubernetes clusters let the operator in.
  const count = (pattern) => calls.filter(({ action }) => pattern.test(action)).length;
  expect([/pods/, /ListContainerInstances/, /DescribeTargetGroups/, /DescribeTargetHealth/].map(count)).toEqual([
    2, 1, 1, 1,
  ]);
});
