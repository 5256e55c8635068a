import { inCloud, machine, refused, seconds } from './support';

test(
  'a target drains for the whole delay, and late traffic ignores the delay',
  inCloud(async ({ cloud, elbV2 }) => {
    const group = cloud.addTargetGroup({ name: 'tcp', protocol: 'TCP', delaySeconds: 30 });
    const instance = cloud.addInstance({ machine: machine() });
    group.register(instance, { port: 8080 });
    const TargetGroupArn = group.arn;
    const states = async () =>
      (await elbV2.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions!.map(
        (each) => each.TargetHealth!.State,
      );
    await elbV2.deregisterTargets({ TargetGroupArn, Targets: [{ Id: instance.id }] });
    expect(await states()).toEqual(['healthy']);
    await elbV2.deregisterTargets({ TargetGroupArn, Targets: [{ Id: instance.id, Port: 8080 }] });
    await seconds(29);
    expect(await states()).toEqual(['draining']);
    await seconds(90);
    expect([await states(), group.receivers()]).toEqual([[], [instance]]);
    await seconds(1);
    expect(cloud.mayGetTraffic(instance)).toBe(false);
  }),
);

test(
  'an IP target can be any address of any interface',
  inCloud(async ({ cloud, ec2, elbV2 }) => {
    const { arn: TargetGroupArn } = cloud.addTargetGroup({ name: 'ip', targetType: 'ip' });
    const instance = cloud.addInstance({ machine: machine(), ips: ['10.0.0.1', '10.0.0.2', 'fd00::1'] });
    const { Reservations } = await ec2.describeInstances({ Filters: [{ Name: 'instance-id', Values: [instance.id] }] });
    expect(Reservations![0].Instances![0].NetworkInterfaces![1]).toMatchObject({
      PrivateIpAddresses: [{ PrivateIpAddress: '10.0.0.2' }],
      Ipv6Addresses: [{ Ipv6Address: 'fd00::1' }],
    });
    await elbV2.registerTargets({ TargetGroupArn, Targets: [{ Id: 'fd00::1' }] });
    expect(cloud.mayGetTraffic(instance)).toBe(true);
    await refused(
      elbV2.deregisterTargets({ TargetGroupArn, Targets: [{ Id: instance.id }] }),
      'InvalidTargetException',
    );
    await refused(elbV2.describeTargetHealth({ TargetGroupArn: 'gone' }), 'TargetGroupNotFoundException');
  }),
);

test(
  'deregistration is throttled after a burst of 20',
  inCloud(async ({ cloud, elbV2 }) => {
    const { arn: TargetGroupArn } = cloud.addTargetGroup({ name: 'ip', targetType: 'ip' });
    const deregister = () => elbV2.deregisterTargets({ TargetGroupArn, Targets: [{ Id: '10.0.0.1' }] });
    for (let count = 0; count < 20; count++) await deregister();
    await refused(deregister(), 'ThrottlingException');
    await seconds(0.25);
    await deregister();
  }),
);

test(
  'a Classic instance reads InService while it drains',
  inCloud(async ({ cloud, elb }) => {
    const instance = cloud.addInstance({ machine: machine() });
    cloud.addClassic({ name: 'old', delaySeconds: 60 }).register(instance);
    const input = { LoadBalancerName: 'old', Instances: [{ InstanceId: instance.id }] };
    await elb.deregisterInstancesFromLoadBalancer(input);
    expect((await elb.describeInstanceHealth(input)).InstanceStates![0].State).toBe('InService');
    await seconds(60);
    expect((await elb.describeInstanceHealth(input)).InstanceStates![0].State).toBe('OutOfService');
  }),
);

test(
  'the tagging API finds target groups, and never Auto Scaling groups',
  inCloud(async ({ cloud, tagging }) => {
    const tags = { team: 'a' };
    const { arn } = cloud.addTargetGroup({ name: 'web', tags });
    cloud.addTargetGroup({ name: 'other', tags: { team: 'b' } });
    cloud.addGroup({ name: 'web', tags });
    const found = await tagging.getResources({ TagFilters: [{ Key: 'team', Values: ['a'] }] });
    expect(found).toMatchObject({ ResourceTagMappingList: [{ ResourceARN: arn }], PaginationToken: '' });
  }),
);

test(
  'a new target gets traffic once it is healthy, and a target group with no healthy target fails open',
  inCloud(async ({ cloud, elbV2, elb }) => {
    const group = cloud.addTargetGroup({ name: 'web', healthyAfterSeconds: 20 });
    const classic = cloud.addClassic({ name: 'old' });
    const [first, second] = [1, 2].map(() => cloud.addInstance({ machine: machine() }));
    const health = async () =>
      (await elbV2.describeTargetHealth({ TargetGroupArn: group.arn })).TargetHealthDescriptions![0].TargetHealth!
        .State;
    [first, second].forEach((instance) => group.register(instance));
    expect([await health(), group.receivers()]).toEqual(['initial', []]);
    await seconds(20);
    group.unhealthy.add(first);
    expect([await health(), group.receivers()]).toEqual(['unhealthy', [second]]);
    group.unhealthy.add(second);
    expect(group.receivers()).toEqual([first, second]);
    expect((await elbV2.describeTargetGroups({})).TargetGroups).toMatchObject([
      { TargetType: 'instance', Port: 80, IpAddressType: 'ipv4' },
    ]);
    await elb.registerInstancesWithLoadBalancer({ LoadBalancerName: 'old', Instances: [{ InstanceId: first.id }] });
    expect(classic.receivers()).toEqual([first]);
  }),
);
