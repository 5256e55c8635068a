import { LAUNCHING } from '../../rehearsal/cloud';
import { AutoScalingGroupName, inCloud, launchingGroup, machine, refused, seconds, states } from './support';

const arriving = { name: 'in', transition: LAUNCHING, heartbeatSeconds: 60, defaultResult: 'CONTINUE' };
const leaving = { name: 'out', heartbeatSeconds: 100, defaultResult: 'CONTINUE' };
const routes = (events) =>
  events
    .filter(({ detail }) => detail.LifecycleTransition === LAUNCHING)
    .map(({ detail }) => `${detail.Origin}>${detail.Destination}`);

test(
  'a launch boots, waits on its hook, and only then joins the load balancer',
  inCloud(async ({ cloud, autoScaling, events }) => {
    const targetGroups = [cloud.addTargetGroup({ name: 'web' })];
    const { group } = launchingGroup(cloud, 1, {
      hooks: [arriving],
      targetGroups,
      agentMs: 20_000,
      zones: ['us-east-1a', 'us-east-1b'],
    });
    const instance = cloud.scaleOut(group)!;
    expect([instance.state, instance.zone]).toEqual(['pending', 'us-east-1b']);
    await seconds(31);
    expect([instance.lifecycleState, instance.agent, cloud.mayGetTraffic(instance)]).toEqual([
      'Pending:Wait',
      'unregistered',
      false,
    ]);
    await seconds(60);
    expect([instance.lifecycleState, instance.agent, cloud.mayGetTraffic(instance)]).toEqual([
      'InService',
      'online',
      true,
    ]);
    expect(events.map((event) => event['detail-type']).slice(-2)).toEqual([
      'EC2 Instance-launch Lifecycle Action',
      'EC2 Instance Launch Successful',
    ]);
    group.nextZones.push('us-east-1b');
    cloud.scaleOut(group);
    expect((await autoScaling.describeAutoScalingGroups({})).AutoScalingGroups).toMatchObject([
      { DesiredCapacity: 3, Instances: [{}, {}, { AvailabilityZone: 'us-east-1b' }] },
    ]);
  }),
);

test(
  'a replacement overlaps the old hook, and a decrement respects the minimum',
  inCloud(async ({ cloud, autoScaling }) => {
    const { group, instances } = launchingGroup(cloud, 2, { hooks: [leaving], minSize: 2 });
    const terminate = (ShouldDecrementDesiredCapacity) =>
      autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId: instances[0].id, ShouldDecrementDesiredCapacity });
    await refused(terminate(true), 'ValidationError', /min size/);
    await terminate(false);
    await seconds(31);
    expect(states(group)).toEqual(['Terminating:Wait', 'InService', 'InService']);
  }),
);

test(
  'abandoned launches leave through the terminate hook, and are retried ever more slowly',
  inCloud(async ({ cloud, autoScaling, events }) => {
    const { group } = launchingGroup(cloud, 0, {
      desiredCapacity: 1,
      hooks: [{ ...arriving, defaultResult: 'ABANDON' }, leaving],
    });
    await cloud.until(() => group.instances[3]?.lifecycleState === 'Pending:Wait');
    const [a, b, c] = group.instances.map(({ launchedAt }) => launchedAt);
    expect(c - b).toBeGreaterThan(b - a);
    expect(cloud.actions.slice(0, 2).map(({ hook }) => hook)).toEqual(['in', 'out']);
    expect(
      events.find((event) => event['detail-type'] === 'EC2 Instance Launch Unsuccessful').detail.StatusMessage,
    ).toMatch(/Heartbeat Timeout/);
    await autoScaling.deleteLifecycleHook({ AutoScalingGroupName, LifecycleHookName: 'in' });
    expect(cloud.actions.find(({ by }) => by === 'hook-deleted')).toMatchObject({
      transition: LAUNCHING,
      result: 'ABANDON',
    });
  }),
);

test(
  'the same machine boots again from the warm pool and on a new root volume',
  inCloud(async ({ cloud, autoScaling, events }) => {
    const boot = jest.fn(async () => {});
    const { group } = launchingGroup(cloud, 0, {
      hooks: [arriving],
      warmPool: {},
      launch: () => ({ ...machine(), boot }),
    });
    const instance = cloud.warm(group);
    await cloud.until(() => instance.lifecycleState === 'Warmed:Pending:Wait');
    await cloud.until(() => instance.lifecycleState === 'Warmed:Stopped');
    await refused(
      autoScaling.terminateInstanceInAutoScalingGroup({
        InstanceId: instance.id,
        ShouldDecrementDesiredCapacity: false,
      }),
      'ValidationError',
    );
    expect(cloud.scaleOut(group)).toBe(instance);
    await cloud.until(() => instance.lifecycleState === 'InService');
    cloud.lifecycle.replaceRootVolume(instance);
    await cloud.until(() => instance.lifecycleState === 'InService');
    expect(routes(events)).toEqual(['EC2>WarmPool', 'WarmPool>AutoScalingGroup', 'AutoScalingGroup>AutoScalingGroup']);
    expect([boot.mock.calls.length, group.instances.length]).toEqual([2, 1]);
  }),
);

test(
  'scale-in skips protected instances, and suspended processes wait',
  inCloud(async ({ cloud, autoScaling }) => {
    const { group, instances } = launchingGroup(cloud, 3, { maxSize: 3 });
    const resize = (DesiredCapacity) => autoScaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity });
    await refused(resize(4), 'ValidationError', /above max/);
    instances[0].protectedFromScaleIn = true;
    await autoScaling.suspendProcesses({ AutoScalingGroupName, ScalingProcesses: ['Terminate', 'Launch'] });
    await resize(2);
    expect(states(group)).toEqual(['InService', 'InService', 'InService']);
    await autoScaling.resumeProcesses({ AutoScalingGroupName, ScalingProcesses: ['Terminate'] });
    await resize(3);
    await seconds(60);
    expect(states(group)).toEqual(['InService', 'Terminated', 'InService']);
    expect((await autoScaling.describeAutoScalingGroups({})).AutoScalingGroups![0].SuspendedProcesses).toMatchObject([
      { ProcessName: 'Launch' },
    ]);
    await autoScaling.resumeProcesses({ AutoScalingGroupName });
    expect(states(group)[3]).toBe('Pending');
  }),
);

test.each([
  [/shrinking the capacity from 1 to 0/, 0, (cloud, instance) => cloud.scaleIn(instance)],
  [/EC2 health check/, 1, (cloud, instance) => cloud.ec2.kill(instance)],
  [/ELB system health check/, 1, (cloud, instance) => cloud.failHealthCheck(instance)],
  [/max instance lifetime/, 1, (cloud, instance) => cloud.expire(instance)],
])('the activity and its event give the cause %s', (cause, replacements, leave) =>
  inCloud(async ({ cloud, autoScaling, events }) => {
    const {
      group,
      instances: [instance],
    } = launchingGroup(cloud, 1);
    leave(cloud, instance);
    await seconds(60);
    const { Activities } = await autoScaling.describeScalingActivities({ AutoScalingGroupName });
    const told = { Cause: expect.stringMatching(cause), Description: `Terminating EC2 instance: ${instance.id}` };
    expect(Activities!.at(-1)).toMatchObject({ ...told, StatusCode: 'Successful' });
    expect(events.find((event) => event['detail-type'] === 'EC2 Instance Terminate Successful').detail).toMatchObject(
      told,
    );
    expect(group.members).toHaveLength(replacements);
  })(),
);
