/** In the local cloud, whose SSM holds the 500 documents that an account may have. */
import { MAX_WORKLOADS } from '../../config/schema';
import { arn } from '../../rehearsal/cloud/service';
import { api, MINUTE, scenario } from '../support/scenario';

const ServiceToken = arn('lambda', 'function:asg-drain-workloads');
const teamOf = (Name) => ({
  Resources: { Workload: { Type: 'Custom::AsgDrainWorkload', Properties: { ServiceToken, Name, Settings: api } } },
});

test('200 workloads fit one coordinator, which still drains, and the 201st is refused until one has gone', () =>
  scenario({}, async ({ cloud, add, decided }) => {
    expect(MAX_WORKLOADS).toBe(200);
    const teams = [];
    for (let number = 2; number <= 200; number++) teams.push(await cloud.deploy(teamOf(`w${number}`), `Team${number}`));
    expect(cloud.ssm.documents.size).toBe(400);
    await expect(cloud.deploy(teamOf('w201'), 'Late')).rejects.toThrow(
      'w201: cannot be added, since the coordinator already has its limit of 200 workloads',
    );
    expect(cloud.ssm.documents.size).toBe(400);

    const group = cloud.addGroup({ name: 'last', tags: { 'asg-drain:workload': 'w200' } });
    await cloud.until(() => group.hooks.size > 0);
    const instance = add({ workMs: MINUTE });
    cloud.scaleIn(instance);
    expect((await decided(instance)).record.outcome).toBe('drained');

    await teams[0].destroy();
    await cloud.deploy(teamOf('w201'), 'Late');
    expect(cloud.ssm.documents.size).toBe(402);
  }));
