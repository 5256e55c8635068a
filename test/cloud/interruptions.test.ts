import { inCloud, launchingGroup, seconds, states } from './support';

test(
  'a Spot instance is marked, then reclaimed though its hook is open',
  inCloud(async ({ cloud, ec2, events }) => {
    const {
      instances: [instance],
    } = launchingGroup(cloud, 2, { spot: true, hooks: [{ name: 'out' }] });
    const Filters = [{ Name: 'instance-id', Values: [instance.id] }];
    const requests = async () => (await ec2.describeSpotInstanceRequests({ Filters })).SpotInstanceRequests;
    await seconds(10);
    const warnedAt = Date.now();
    cloud.interrupt(instance);
    cloud.scaleIn(instance);
    expect(events[0].detail).toEqual({ 'instance-id': instance.id, 'instance-action': 'terminate' });
    cloud.faults.call = () => ({ staleMs: 5000 });
    expect(await requests()).toMatchObject([{ Status: { Code: 'fulfilled' } }]);
    await seconds(6);
    expect(await requests()).toMatchObject([
      { Status: { Code: 'marked-for-termination', UpdateTime: new Date(warnedAt) } },
    ]);
    await seconds(120);
    expect([instance.killedAt, instance.lifecycleState]).toEqual([warnedAt + 120_000, 'Terminating:Wait']);
    expect(await requests()).toMatchObject([{ State: 'closed', Status: { Code: 'instance-terminated-no-capacity' } }]);
  }),
);

test.each([
  [false, ['InService']],
  [true, ['Terminated', 'InService']],
])('a recommendation, with Capacity Rebalancing %s', (capacityRebalance, end) =>
  inCloud(async ({ cloud, events }) => {
    const { group, instances } = launchingGroup(cloud, 1, { spot: true, capacityRebalance });
    cloud.recommendRebalance(instances[0]);
    await seconds(29);
    expect([events[0]['detail-type'], states(group)[0]]).toEqual([
      'EC2 Instance Rebalance Recommendation',
      'InService',
    ]);
    await seconds(2);
    expect(states(group)).toEqual(end);
  })(),
);

test(
  'a scheduled retirement stops the instance on time, unless it is cancelled',
  inCloud(async ({ cloud, ec2, events }) => {
    const { instances } = launchingGroup(cloud, 2);
    const notBefore = new Date(Date.now() + 3_600_000);
    const [, second] = instances.map((instance) => cloud.scheduleEvent(instance, 'instance-retirement', notBefore));
    second.cancel();
    expect(events.map(({ detail }) => detail.statusCode)).toEqual(['upcoming', 'upcoming', 'closed']);
    expect((await ec2.describeInstanceStatus({})).InstanceStatuses).toMatchObject([
      { Events: [{ Code: 'instance-retirement', NotBefore: notBefore }] },
      { Events: [{ Description: expect.stringMatching(/^\[Canceled]/) }] },
    ]);
    await seconds(3601);
    expect(instances.map(({ killedAt }) => killedAt)).toEqual([Number(notBefore), undefined]);
  }),
);
