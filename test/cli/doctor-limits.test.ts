import { spareCapacity } from '../../cli/doctor/checks/capacity';
import { groupSize, lambdaConcurrency } from '../../cli/doctor/checks/quotas';
import { api, MINUTE, sleep, tagged } from '../support/scenario';
import { served } from './served';

describe('against the local cloud', () => {
  let scene, sound;
  beforeAll(async () => {
    scene = await served({ workloads: { api: { ...api, deadline: '5m' } } }, async ({ cloud, add }) => {
      cloud.addGroup({ name: 'guarded', tags: { ...tagged }, deletionProtection: 'prevent-force-deletion' });
      cloud.addGroup({ name: 'locked', tags: { ...tagged }, deletionProtection: 'prevent-all-deletion' });
      cloud.addGroup({ name: 'open', tags: { ...tagged }, deletionProtection: 'none', maxSize: 3001 });
      add();
      await sleep(2 * MINUTE);
    });
    sound = await scene.cli('doctor', '--json');
  });
  afterEach(() => {
    scene.cloud.lambda.quota = 1000;
    scene.cloud.faults.call = undefined;
  });
  afterAll(() => scene.cloud.close());

  const of = (notes, name) => notes.filter(({ check }) => check === name);

  test('advises deletion protection where there is none, and exits 0', () => {
    const notes = of(sound.json.advice, 'deletion-protection');
    expect(notes.map(({ group }) => group).sort()).toEqual(['api', 'open']);
    expect(notes[0].remedy).toContain('prevent-force-deletion');
    expect(sound.code).toBe(0);
  });

  test("advises on a group that can outgrow its hook's timeout", () => {
    expect(of(sound.json.advice, 'group-size')).toMatchObject([
      { group: 'open', message: expect.stringMatching(/grow to 3001 .* only 3000 instances .* 5m/) },
    ]);
  });

  test("advises on a new account's Lambda concurrency, and exits 0", async () => {
    expect(of(sound.json.advice, 'lambda-concurrency')).toEqual([]);
    scene.cloud.lambda.quota = 10;
    const { code, stdout } = await scene.cli('doctor', '--group', 'api');
    expect(stdout).toMatch(/advice +lambda-concurrency: .*concurrency is 10,/);
    expect(code).toBe(0);
  });

  test('gives every other result, and exits 1, without lambda:GetAccountSettings', async () => {
    scene.cloud.faults.call = ({ service }) => (service === 'lambda' ? { error: 'denied' } : undefined);
    const { code, json } = await scene.cli('doctor', '--json');
    expect(of(json.notChecked, 'lambda-concurrency').map(({ message }) => message)).toEqual(
      Array(4).fill(expect.stringContaining('not allowed to call lambda:GetAccountSettings')),
    );
    expect({ ...json, notChecked: json.notChecked.filter(({ check }) => check !== 'lambda-concurrency') }).toEqual({
      ...sound.json,
      groups: sound.json.groups.map((group) => ({
        ...group,
        passed: group.passed.filter((check) => check !== 'lambda-concurrency'),
      })),
    });
    expect([sound.code, code]).toEqual([0, 1]);
  });
});

const groupOf = (size, maxSize = size, weight = 1) => ({ members: Array(size).fill({ weight }), maxSize });
const judge = async (check, site) => [await check.run(site)].flat();
const kindOf = ({ harmless, notChecked }) => (notChecked ? 'not checked' : harmless ? 'advice' : 'finding');

test.each([
  ['an empty group', groupOf(0), 30, []],
  ['a group that just fits', groupOf(300), 30, []],
  ['one instance more', groupOf(301), 30, [/^finding .*heartbeatTimeout: 3m, or/]],
  ['a group above its maximum', groupOf(301, 0), 30, [/^finding .*heartbeatTimeout: 3m, or/]],
  ['a group that can grow', groupOf(300, 600), 30, [/^advice .*heartbeatTimeout: 4m, or/]],
  ['a maximum in units', groupOf(10, 1200, 4), 30, []],
  ['a size that no timeout covers', groupOf(1, 100_000), 7200, [/^advice .*heartbeatTimeout: 2h, and/]],
])('group-size judges %s', async (_name, group, heartbeatTimeoutSeconds, patterns) => {
  const found = await judge(groupSize, { group, plan: { heartbeatTimeoutSeconds } });
  expect(found.map((one) => `${kindOf(one)} ${one.advice}`)).toEqual(patterns.map((one) => expect.stringMatching(one)));
});

test.each([
  [1, 2, 3, []],
  [1, 2, 2, ['Raise MaxSize to 3.']],
  [4, 8, 12, []],
  [4, 8, 11, ['Raise MaxSize to 12.']],
])(
  'spare-capacity judges a weight of %d, with %d desired of at most %d',
  async (weight, desired, maxSize, remedies) => {
    const found = await judge(spareCapacity, { group: { ...groupOf(2, maxSize, weight), desired }, plan: {} });
    expect(found.map(({ advice }) => advice)).toEqual(remedies);
  },
);

test.each([
  [99, 1, ['advice']],
  [100, 100, []],
  [100, 101, ['advice']],
  [1000, 5000, []],
  [undefined, 1, ['not checked']],
])('lambda-concurrency judges %s unreserved for %d instances', async (unreserved, size, kinds) => {
  const lambdaLimits = async () => ({ ConcurrentExecutions: 1000, UnreservedConcurrentExecutions: unreserved });
  expect((await judge(lambdaConcurrency, { group: groupOf(size), lambdaLimits })).map(kindOf)).toEqual(kinds);
});
