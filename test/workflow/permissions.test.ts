import { ACCOUNT } from '../../rehearsal/cloud';
import { evaluate } from '../support/iam';
import { HOUR, MINUTE, scenario, sleep, tagged } from '../support/scenario';

let policies, calls, hook;
const arn = (service, resource) => `arn:aws:${service}:us-east-1:${ACCOUNT}:${resource}`;
const role = (name) => Object.entries(policies).find(([id]) => id.includes(name))[1];

// A tour of everything that the coordinator ever does.
beforeAll(async () => {
  const group = (cloud) => ({ targetGroups: [cloud.addTargetGroup({ name: 'attached', delaySeconds: 1 })] });
  ({ policies, calls } = await scenario(
    { workload: { defaultResult: 'retain', deadline: '6m' }, group },
    async (world) => {
      const { cloud, add, decided, deployment } = world;
      hook = deployment.hook;
      cloud.addGroup({ name: 'pooled', tags: tagged, warmPool: {} });
      const [busy, silent, unannounced] = [add({ workMs: HOUR }), add({ agent: 'offline' }), add()];
      cloud.addTargetGroup({ name: 'web', tags: tagged }).register(busy);
      cloud.addClassic({ name: 'old', tags: tagged }).register(busy);
      cloud.faults.event = ({ detail }) => (detail.EC2InstanceId === unannounced.id ? [] : [0, 1000]);
      [busy, silent, unannounced].forEach((instance) => cloud.scaleIn(instance));
      await decided(silent);
      cloud.scaleIn(busy);
      await decided(busy, 2);
      await sleep(MINUTE);
      await deployment.stack.destroy();
    },
  ));
});

test.each(['StepsRole', 'ReconcilerRole'])('%s is granted no action that it never uses', (name) => {
  const granted = role(name).flatMap(({ Statement }) => Statement.flatMap(({ Action }) => Action));
  const used = calls
    .filter(({ caller }) => caller.includes(name))
    .flatMap(({ access }) => access.map(({ action }) => action));
  // Lambda itself writes the logs with the function's role.
  expect(granted.filter((action) => !action.startsWith('logs:') && !used.includes(action))).toEqual([]);
});

const group = arn('autoscaling', 'autoScalingGroup:00000000-0000-4000-8000-000000000001:autoScalingGroupName/any');
const withWorkload = { 'aws:ResourceTag/asg-drain:workload': 'api' };

test.each([
  ['StepsRole', 'ssm:SendCommand', arn('ssm', 'document/anything'), {}],
  [
    'StepsRole',
    'ssm:SendCommand',
    arn('ssm', 'document/theirs'),
    { 'ssm:resourceTag/asg-drain:coordinator': 'asg-drain-Other' },
  ],
  ['StepsRole', 'ssm:SendCommand', arn('ec2', 'instance/i-0123456789abcdef0'), {}],
  ['StepsRole', 'ssm:CreateDocument', arn('ssm', 'document/new'), {}],
  ['StepsRole', 'autoscaling:DeleteLifecycleHook', group, withWorkload],
  ['StepsRole', 'ec2:TerminateInstances', arn('ec2', 'instance/i-0123456789abcdef0'), {}],
  ['StepsRole', 'dynamodb:PutItem', arn('dynamodb', 'table/other'), {}],
  ['ReconcilerRole', 'autoscaling:PutLifecycleHook', group, {}],
  ['ReconcilerRole', 'autoscaling:UpdateAutoScalingGroup', group, {}],
  ['ReconcilerRole', 'autoscaling:CreateOrUpdateTags', group, { 'aws:TagKeys': ['asg-drain:restore-policy'] }],
  ['ReconcilerRole', 'autoscaling:CreateOrUpdateTags', group, { ...withWorkload, 'aws:TagKeys': ['Team'] }],
  ['ReconcilerRole', 'ssm:DeleteDocument', arn('ssm', 'document/anything'), {}],
  ['ReconcilerRole', 'states:StartExecution', arn('states', 'stateMachine:other'), {}],
])('%s may not %s on %s with %j', async (name, action, resource, context) => {
  expect(await evaluate(role(name), { action, resource, context })).toBe('ImplicitlyDenied');
});

test('the reconciler cannot send even our own document', async () => {
  const request = {
    action: 'ssm:SendCommand',
    resource: arn('ssm', 'document/ours'),
    context: { 'ssm:resourceTag/asg-drain:coordinator': hook },
  };
  expect(await Promise.all(['StepsRole', 'ReconcilerRole'].map((name) => evaluate(role(name), request)))).toEqual([
    'Allowed',
    'ImplicitlyDenied',
  ]);
});
