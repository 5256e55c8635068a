import { SSM } from '@aws-sdk/client-ssm';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud } from '../../rehearsal/cloud';
import { inCloud, machine, refused, seconds } from './support';

const Tags = [
  { ResourceId: 'web', ResourceType: 'auto-scaling-group', Key: 'k', Value: 'new', PropagateAtLaunch: false },
];

test(
  'a call is recorded with what IAM would see before it takes effect',
  inCloud(async ({ cloud, autoScaling }) => {
    const group = cloud.addGroup({ name: 'web', tags: { k: 'old' } });
    await autoScaling.createOrUpdateTags({ Tags });
    const context = {
      'aws:ResourceTag/k': 'old',
      'autoscaling:ResourceTag/k': 'old',
      'aws:RequestTag/k': 'new',
      'aws:TagKeys': ['k'],
    };
    expect(cloud.calls).toMatchObject([
      { caller: 'user', access: [{ action: 'autoscaling:CreateOrUpdateTags', resource: group.arn, context }] },
    ]);
  }),
);

test(
  'each service refuses in its own words',
  inCloud(async ({ cloud, autoScaling, ec2, ssm }) => {
    cloud.faults.call = () => ({ error: 'denied' });
    await refused(
      autoScaling.describeAutoScalingGroups({}),
      'AccessDenied',
      /perform: autoscaling:DescribeAutoScalingGroups/,
    );
    await refused(ec2.describeInstances({}), 'UnauthorizedOperation');
    await refused(ssm.listCommandInvocations({}), 'AccessDeniedException');
    cloud.faults.call = () => ({ error: 'throttle' });
    await refused(ec2.describeInstances({}), 'RequestLimitExceeded');
  }),
);

test(
  'a call takes effect although its answer is lost, and a hung one can be aborted',
  inCloud(async ({ cloud, autoScaling }) => {
    const group = cloud.addGroup({ name: 'web' });
    cloud.faults.call = () => ({ loseAnswer: true });
    await expect(autoScaling.createOrUpdateTags({ Tags })).rejects.toThrow('socket hang up');
    cloud.faults.call = () => ({ hang: true });
    await refused(autoScaling.deleteTags({ Tags }, { abortSignal: AbortSignal.timeout(5000) }), 'AbortError');
    expect(group.tags).toEqual({ k: 'new' });
  }),
);

test(
  'a read can be stale, or an empty page with a token',
  inCloud(async ({ cloud, autoScaling }) => {
    const instance = cloud.addInstance({
      group: cloud.addGroup({ name: 'web', hooks: [{ name: 'h' }] }),
      machine: machine(),
    });
    await seconds(10);
    cloud.scaleIn(instance);
    cloud.faults.call = () => ({ staleMs: 2000 });
    expect((await autoScaling.describeAutoScalingInstances({})).AutoScalingInstances![0].LifecycleState).toBe(
      'InService',
    );
    cloud.faults.call = () => ({ pageSize: 0 });
    expect(await autoScaling.describeAutoScalingInstances({})).toMatchObject({
      AutoScalingInstances: [],
      NextToken: expect.any(String),
    });
  }),
);

test('an unmodelled call by a role is a defect, even if the caller swallows the error', () =>
  withVirtualClock(async () => {
    const cloud = new LocalCloud();
    await refused(new SSM(cloud.clientConfig('Role')).listDocuments({}), 'NotModelled');
    await expect(cloud.until(() => false)).rejects.toThrow('ssm ListDocuments');
    expect(() => cloud.close()).toThrow('ssm ListDocuments');
  }));

test('the same API is served on loopback', async () => {
  const cloud = new LocalCloud();
  cloud.addGroup({ name: 'web' });
  try {
    const { AutoScalingGroups } = await new AutoScaling({ endpoint: await cloud.listen() }).describeAutoScalingGroups(
      {},
    );
    expect(AutoScalingGroups).toMatchObject([{ AutoScalingGroupName: 'web' }]);
  } finally {
    cloud.close();
  }
});
