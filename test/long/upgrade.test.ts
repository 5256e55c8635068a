import { connect } from '../../cli/account';
import { findingsOf } from '../../cli/diagnose/checks';
import { gather } from '../../cli/diagnose/evidence';
import { readStatus } from '../../cli/status/read';
import { MINUTE, release, SECOND, sleep } from '../support/scenario';
import { readFixture, readTemplate } from '../upgrade/fixtures';
import { playback } from '../upgrade/playback';
import { stories, type Story, workloads } from '../upgrade/stories';
import { upgradeDuring } from '../upgrade/upgrade';

const from = (name, seconds) => playback(readFixture(`${name}-${seconds}`), seconds);
const moments = Object.entries(stories).flatMap(([name, { recordedAt }]) =>
  recordedAt.map((at) => [name, at] as const),
);

/** What `status` says just after the upgrade, and the checks of `diagnose` that fire for the first instance. */
const SEEN = {
  'busy-40': [{ draining: [{ workload: 'api', step: 'WaitForIdle' }] }, ['still-waiting']],
  'queued-70': [{ draining: [{ step: 'WaitForIdle' }, { step: 'TakeTurn' }, { step: 'TakeTurn' }] }, ['still-waiting']],
  'retained-310': [{ retained: [{ outcome: 'deadline' }] }, ['app-blocked', 'retained-or-held']],
  'held-330': [{ held: [{ outcome: 'deadline' }], draining: [] }, ['app-blocked', 'retained-or-held']],
  'offline-100': [{ draining: [{ problem: expect.stringMatching(/offline|InvalidInstanceId/) }] }, ['agent-offline']],
  'launch-80': [{ launching: [{ workload: 'fresh' }] }, ['still-waiting']],
  'pooled-120': [{ drains: { outcomes: { drained: 1 } } }, []],
  'volume-200': [{ drains: { outcomes: { drained: 1 } }, launches: { outcomes: { ready: 1 } } }, []],
};

async function expectSeen({ cloud }, [status, checks]) {
  const account = await connect({}, cloud.clientConfig());
  expect(await readStatus(account)).toMatchObject(status);
  const [instanceId] = cloud.ec2.instances.keys();
  expect((await findingsOf(await gather(account, instanceId, []))).map(({ check }) => check)).toEqual(checks);
}

test.each(moments)('the story "%s" ends rightly after an upgrade at second %d', async (name, seconds) => {
  const seen = SEEN[`${name}-${seconds}`];
  const play = (world) => {
    const upgraded = world.upgraded.then(() => seen && expectSeen(world, seen));
    return Promise.all([stories[name].play({ ...world, upgraded }), upgraded]);
  };
  const cloud = await upgradeDuring({ ...stories[name], play }, from(name, seconds));
  const resumed = cloud.executions.filter(({ machine }) => 'RecordHeartbeat' in machine.definition.States);
  expect(resumed).toHaveLength(readFixture(`${name}-${seconds}`).executions.length);
});

test('every resource of the old template keeps its logical id, and the table its keys', () => {
  const [before, after] = [readTemplate(), release(workloads).template];
  const typesOf = ({ Resources }) => Object.entries<any>(Resources).map(([id, { Type }]) => `${Type} ${id}`);
  // The registrar makes the documents now, and the role's own policy holds the right that this one gave.
  const kept = typesOf(before).filter((one) => !/^AWS::SSM::Document|Policy CoordinatorStepsTurns/.test(one));
  expect(typesOf(after)).toEqual(expect.arrayContaining(kept));
  const tableOf = ({ Resources }) => Object.values<any>(Resources).find(({ Type }) => Type === 'AWS::DynamoDB::Table');
  expect(tableOf(after).Properties).toEqual(tableOf(before).Properties);
});

/** An instance that is busy for 150 s, whose drain is upgraded after 40. */
const busy = (play): Story => ({
  ...stories.busy,
  async play(world) {
    const instance = world.add({ workMs: 150 * SECOND });
    world.cloud.scaleIn(instance);
    await world.upgraded;
    await play(world, instance);
  },
});

test('an open drain keeps its old document, and the next drain gets the new one', () =>
  upgradeDuring(
    busy(async ({ cloud, add, decided, calls }, instance) => {
      await sleep(MINUTE);
      // The reconciler deletes no document that a group's attachment names.
      const attachment = await (await connect({}, cloud.clientConfig())).registry.attachment('api');
      const { plan } = (await decided(instance)).record;
      expect(attachment.plan).toEqual(plan);
      await sleep(MINUTE);
      const next = add();
      cloud.scaleIn(next);
      const { document } = (await decided(next)).record.plan;
      const sent = calls('SendCommand').map(({ input }) => `${input.DocumentName} ${Object.keys(input.Parameters)}`);
      expect([...new Set(sent)]).toEqual([`${plan.document} orders`, `${document} orders,sentAt`]);
      expect(cloud.ssm.documents.has(plan.document)).toBe(true);
    }),
    from('busy', 40),
  ));

test('an old execution keeps its hook alive while the table cannot be read', () =>
  upgradeDuring(
    {
      ...busy(async ({ cloud, decided }, instance) => {
        cloud.faults.call = ({ service }) => (service === 'dynamodb' ? { error: 'server' } : undefined);
        await sleep(2 * MINUTE);
        cloud.faults = {};
        expect((await decided(instance)).record).toMatchObject({ outcome: 'drained', result: 'CONTINUE' });
      }),
      hasFaults: true,
    },
    from('busy', 40),
  ));

test('an old execution whose steps keep failing ends soon after its hook does', () =>
  upgradeDuring(
    {
      ...busy(async ({ cloud }) => {
        const [execution] = cloud.executions;
        cloud.faults.call = ({ service }) => (service === 'dynamodb' ? { error: 'denied' } : undefined);
        await cloud.until(() => cloud.actions[0].closedAt);
        await sleep(3 * MINUTE);
        expect(execution.status).toBe('FAILED');
        cloud.faults = {};
      }),
      hasFaults: true,
    },
    from('busy', 40),
  ));
