import { connect } from '../../cli/account';
import { linksOf } from '../../cli/show/links';
import { plot } from '../../cli/show/plot';
import { readStatus } from '../../cli/status/read';
import { sleep, withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud } from '../../rehearsal/cloud';
import { functions } from '../../rehearsal/functions';
import { Fleet } from '../../rehearsal/model/fleet';
import { api, release } from '../support/scenario';

async function inCloud(play) {
  const releases = [release({ api }), release({ api }, 'Second')];
  const cloud = new LocalCloud({ functions });
  const fleet = new Fleet(cloud);
  const find = (stack = undefined) => connect({ stack }, cloud.clientConfig());
  await withVirtualClock(() =>
    play({ find, deploy: (index) => fleet.deploy(releases[index]) }).finally(() => cloud.close()),
  );
}

test('a table that a destroyed stack left is no coordinator, and several need --stack', () =>
  inCloud(async ({ find, deploy }) => {
    await (await deploy(0)).stack.destroy();
    await expect(find()).rejects.toThrow('No coordinator is deployed in us-east-1');
    await sleep(5000);
    const again = await deploy(0);
    expect(await find()).toMatchObject({ hook: again.hook, tableName: again.stack.outputs.TableName });
    const second = await deploy(1);
    await expect(find()).rejects.toThrow('pass --stack AsgDrain or Second');
    await expect(find('Third')).rejects.toThrow('no coordinator named Third');
    expect((await find('Second')).stateMachineArn).toBe(second.stateMachineArn);
  }));

test("launches stay out of the drains' durations", () =>
  inCloud(async ({ find, deploy }) => {
    await deploy(0);
    const account = await find();
    for (let number = 1; number <= 21; number++) {
      const kind = number > 20 ? { mode: 'launch', outcome: 'ready' } : { mode: 'stop', outcome: 'drained' };
      await account.records.create({
        instanceId: 'i-1',
        number,
        status: 'closed',
        startedAt: 0,
        endedAt: number * 1000,
        ...kind,
      });
    }
    expect(await readStatus(account)).toMatchObject({
      drains: { count: 20, meanMs: 10_500, p95Ms: 19_000 },
      launches: { count: 1, outcomes: { ready: 1 } },
    });
  }));

test("links lead to the partition's own console", () => {
  const record: any = { instanceId: 'i-1', number: 1, owner: 'arn', command: { id: 'c' } };
  const hosts = (partition) =>
    Object.values(linksOf({ partition, region: 'r', logGroup: 'l' }, record)).map((url) => new URL(url).host);
  expect(hosts('aws-cn')).toEqual(Array(3).fill('console.amazonaws.cn'));
  expect(hosts('aws-iso')).toEqual([]);
});

test('the plot tells unknown from zero', () => {
  const samples: any = [
    [0, 4],
    [20, null],
    [40, 0],
    [60, 0],
  ];
  expect(plot(samples, 0)[3]).toBe(`    │${'█'.repeat(20)}${'?'.repeat(20)}`);
});
