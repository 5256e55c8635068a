import { HOUR, MINUTE, SECOND, scenario, sleep } from '../support/scenario';

const isHookEvent = (event) => event['detail-type'].endsWith('Lifecycle Action');

test('late events for a finished drain start no second drain and raise nothing', () =>
  scenario({}, async ({ cloud, add, decided, records, calls, logs }) => {
    cloud.faults.event = (event) => (isHookEvent(event) ? [0, 11 * SECOND, HOUR] : [0, 5 * MINUTE]);
    const instance = add({ workMs: 10 * SECOND });
    cloud.scaleIn(instance);
    await decided(instance);
    await sleep(2 * HOUR);

    expect(await records(instance)).toHaveLength(1);
    expect(calls('CompleteLifecycleAction')).toHaveLength(1);
    expect(cloud.executions.map(({ state }) => state)).toEqual(['Drained', 'Ignored', 'Ignored']);
    expect(logs().filter((line) => line.level === 'ERROR' || line.StepFailures || line.UncleanDrains)).toEqual([]);
  }));

test('an instance that EC2 terminated before the hook is released at once', () =>
  scenario({ workload: { defaultResult: 'abandon' } }, async ({ cloud, add, decided }) => {
    const instance = add({ workMs: HOUR });
    await cloud.ec2.operations.TerminateInstances({ InstanceId: [instance.id] });
    expect(await decided(instance)).toMatchObject({
      tookMs: 0,
      action: { by: 'call', result: 'CONTINUE' },
      record: { outcome: 'gone' },
    });
  }));

test('an instance that EC2 terminates during its drain is released at once', () =>
  scenario({ workload: { deadline: '2h' } }, async ({ cloud, add, decided }) => {
    const instance = add({ workMs: HOUR });
    cloud.scaleIn(instance);
    await sleep(20 * MINUTE);
    await cloud.ec2.operations.TerminateInstances({ InstanceId: [instance.id] });
    const { action, record, tookMs } = await decided(instance);
    expect(tookMs).toBeLessThan(20 * MINUTE + SECOND);
    expect(action.by).toBe('call');
    expect(record.outcome).toBe('gone');
  }));

test('the sweep drains an instance whose event never comes', () =>
  scenario({}, async ({ cloud, add, decided }) => {
    cloud.faults.event = (event) => (isHookEvent(event) ? [] : undefined);
    const instance = add({ workMs: 30 * SECOND });
    cloud.scaleIn(instance);
    const { record, tookMs } = await decided(instance);
    expect(record).toMatchObject({ outcome: 'drained', trigger: 'sweep' });
    expect(tookMs).toBeLessThan(MINUTE + SECOND);
  }));

test('"no active action" for an instance that still waits is retried', () =>
  scenario({}, async ({ cloud, add, decided, calls }) => {
    cloud.faults.call = ({ action }) =>
      action === 'CompleteLifecycleAction' && calls(action).length <= 1 ? { refuseOpenAction: true } : undefined;
    const instance = add();
    cloud.scaleIn(instance);
    const { action, record } = await decided(instance);
    expect(calls('CompleteLifecycleAction').map(({ error }) => !!error)).toEqual([true, false]);
    expect(action.by).toBe('call');
    expect(record).toMatchObject({ outcome: 'drained', result: 'CONTINUE' });
  }));

test.each([
  ['alone', []],
  ['beside a hook that still holds the instance', [{ name: 'other', heartbeatSeconds: 7200 }]],
])('an action that is over before its completion, %s, ends in a final record', (_, hooks) =>
  scenario({ group: { hooks } }, async ({ cloud, add, decided, calls, deployment }) => {
    cloud.faults.call = ({ action }) => {
      if (action !== 'CompleteLifecycleAction') return;
      cloud.lifecycle.open(({ hook }) => hook === deployment.hook)[0]?.close('timeout', 'CONTINUE');
      return { delayMs: 100 };
    };
    const instance = add();
    cloud.scaleIn(instance);
    const { record } = await decided(instance);
    await sleep(HOUR);
    expect(record).toMatchObject({ status: 'closed', outcome: 'gone', result: null });
    expect(calls('CompleteLifecycleAction').length).toBeLessThanOrEqual(5);
    expect(cloud.executions).toHaveLength(1);
  }),
);

test("another tool's hook is never completed, and its wait starts no more drains", () =>
  scenario({ group: { hooks: [{ name: 'ecs-managed', heartbeatSeconds: 7200 }] } }, async (world) => {
    const { cloud, add, decided, group, deployment } = world;
    const instance = add({ workMs: MINUTE });
    cloud.scaleIn(instance);
    expect((await decided(instance)).record.outcome).toBe('drained');
    await sleep(HOUR);

    expect(instance.lifecycleState).toBe('Terminating:Wait');
    expect(cloud.actions.find(({ hook }) => hook === 'ecs-managed')).toMatchObject({ heartbeats: [] });
    expect(cloud.executions).toHaveLength(1);
    expect([...group.hooks.keys()]).toEqual(['ecs-managed', deployment.hook]);
  }));
