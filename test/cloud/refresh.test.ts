import { LAUNCHING } from '../../rehearsal/cloud';
import { AutoScalingGroupName, inCloud, launchingGroup, refused, seconds, states } from './support';

const web = { AutoScalingGroupName };
const hooks = [{ name: 'out', heartbeatSeconds: 100, defaultResult: 'CONTINUE' }];
const toVersion2 = { ...web, DesiredConfiguration: { LaunchTemplate: { Version: '2' } } };
const told = (events) => events.flatMap((event) => /Instance Refresh (.*)/.exec(event['detail-type'])?.[1] ?? []);
const versions = (group) => group.members.map((instance) => instance.launchTemplateVersion);

test.each([
  [90, ['Terminating:Wait', 'InService', 'Pending']],
  [100, ['InService', 'InService', 'Pending']],
])('a refresh at %i percent healthy replaces one instance at a time', (MinHealthyPercentage, first) =>
  inCloud(async ({ cloud, autoScaling, events }) => {
    const { group } = launchingGroup(cloud, 2, { hooks });
    await autoScaling.startInstanceRefresh({ ...toVersion2, Preferences: { MinHealthyPercentage } });
    await refused(autoScaling.startInstanceRefresh(web), 'InstanceRefreshInProgressFault');
    await seconds(1);
    expect(states(group)).toEqual(first);
    await seconds(600);
    expect([versions(group), told(events)]).toEqual([
      ['2', '2'],
      ['Started', 'Succeeded'],
    ]);
    expect(cloud.actions[1].openedAt).toBeGreaterThanOrEqual(cloud.actions[0].closedAt!);
    expect((await autoScaling.describeInstanceRefreshes(web)).InstanceRefreshes).toMatchObject([
      { Status: 'Successful', PercentageComplete: 100 },
    ]);
  })(),
);

test.each([
  ['cancelInstanceRefresh', ['1', '2'], ['Cancelled']],
  ['rollbackInstanceRefresh', ['1', '1'], ['Rollback Started', 'Rollback Succeeded']],
])('%s lets the replacement under way finish', (call, left, ending) =>
  inCloud(async ({ cloud, autoScaling, events }) => {
    const { group } = launchingGroup(cloud, 2, { hooks });
    await refused(autoScaling[call](web), 'ActiveInstanceRefreshNotFoundFault');
    await autoScaling.startInstanceRefresh(toVersion2);
    await seconds(1);
    await autoScaling[call](web);
    await seconds(600);
    expect([versions(group), told(events)]).toEqual([left, ['Started', ...ending]]);
  })(),
);

test(
  'a refresh whose launches keep failing gives up, and leaves the old instance serving',
  inCloud(async ({ cloud, autoScaling, events }) => {
    const { group, instances } = launchingGroup(cloud, 1, {
      hooks: [{ name: 'in', transition: LAUNCHING, heartbeatSeconds: 30 }],
    });
    await autoScaling.startInstanceRefresh({ ...web, Preferences: { MinHealthyPercentage: 100 } });
    await refused(autoScaling.rollbackInstanceRefresh(web), 'IrreversibleInstanceRefreshFault');
    await seconds(7200);
    expect([group.members, told(events)]).toEqual([instances, ['Started', 'Failed']]);
  }),
);
