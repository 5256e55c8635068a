import { MINUTE, SECOND, scenario, sleep, tagged } from '../support/scenario';

const many = (count, make) => Array.from({ length: count }, make);
const limited = (cloud) => {
  cloud.rateLimits = {
    autoscaling: [{ actions: /./, burst: 10, refillPerSecond: 10 }],
    ssm: [{ actions: /^Send/, burst: 5, refillPerSecond: 5 }],
  };
};

test('200 Spot warnings at once: all stop taking work within seconds', () =>
  scenario({ group: { maxSize: 200 }, workload: { settle: '0s' } }, async ({ cloud, add, calls }) => {
    limited(cloud);
    const instances = many(200, () => add({ spot: true, workMs: MINUTE }));
    instances.forEach((instance) => cloud.interrupt(instance));
    await sleep(20 * SECOND);
    expect(instances.filter(({ app }) => app.refusingSince === undefined).length).toBe(0);
    expect(calls('SendCommand').length).toBeLessThan(20);
  }));

test('among 500 target groups and under throttling, calls follow membership and no heartbeat is missed', () =>
  scenario({ workload: { heartbeatTimeout: '1m' } }, async ({ cloud, add, calls, deployment }) => {
    many(499, (_, index) => cloud.addTargetGroup({ name: `other-${index}`, tags: { team: 'other' } }));
    const web = cloud.addTargetGroup({ name: 'web', tags: tagged });
    const instances = many(50, () => add({ workMs: 70 * SECOND }));
    limited(cloud);
    for (const instance of instances) {
      web.register(instance);
      cloud.scaleIn(instance);
    }
    await sleep(110 * SECOND);

    expect(cloud.actions.map(({ by }) => by)).toEqual(Array(50).fill('call'));
    expect((await deployment.records()).map(({ outcome }) => outcome)).toEqual(Array(50).fill('drained'));
    expect(new Set(calls('DescribeTargetHealth').map(({ input }) => input.TargetGroupArn))).toEqual(new Set([web.arn]));
    expect(cloud.calls.filter(({ service }) => service === 'elbv2').length).toBeLessThan(25);
  }));

test('one bad instance does not fail its batch', () =>
  scenario({}, async ({ cloud, add, deployment }) => {
    const instances = many(12, (_, index) => add({ agent: index === 9 ? 'offline' : 'online' }));
    instances.forEach((instance) => cloud.scaleIn(instance));
    await sleep(10 * SECOND);
    const troubled = (await deployment.records()).filter(
      ({ outcome, problems }) => outcome !== 'drained' || problems.length > 0,
    );
    expect(troubled.map(({ instanceId }) => instanceId)).toEqual([instances[9].id]);
  }));

test.each(['DescribeAutoScalingInstances', 'SendCommand'])(
  'the tasks of an invocation that dies with its batch at %s are run again',
  (fatal) =>
    scenario({}, async ({ cloud, add, deployment }) => {
      let batches = 0;
      cloud.faults.call = ({ action, input }) =>
        action === fatal && input.InstanceIds.length > 1 && ++batches === 1 ? { kill: 'before' } : undefined;
      many(12, () => cloud.scaleIn(add()));
      await sleep(2 * MINUTE);
      expect(batches).toBeGreaterThan(0);
      expect((await deployment.records()).map(({ outcome }) => outcome)).toEqual(Array(12).fill('drained'));
    }),
);

test.each(['Claim', 'DeregisterTargets', 'RunDrain'])('a lost batch of %s does not outlast the shortest hook', (step) =>
  scenario({ workload: { heartbeatTimeout: '30s' } }, async ({ cloud, add }) => {
    const web = cloud.addTargetGroup({ name: 'web', tags: tagged });
    let lost = 0;
    cloud.faults.call = ({ action, input }) =>
      action === 'Query' && JSON.stringify(input).includes(`batch ${step}`) && ++lost === 1
        ? { kill: 'before' }
        : undefined;
    for (const instance of many(6, () => add({ workMs: 85 * SECOND }))) {
      web.register(instance);
      cloud.scaleIn(instance);
    }
    await sleep(3 * MINUTE);
    expect(cloud.actions.map(({ by }) => by)).toEqual(Array(6).fill('call'));
    expect(lost).toBeGreaterThan(0);
  }),
);

test('under a Lambda quota of 10, 150 instances all stop taking work within 20 s', () =>
  scenario({ group: { maxSize: 150 }, workload: { settle: '0s' } }, async ({ cloud, add }) => {
    limited(cloud);
    cloud.lambda.quota = 10;
    Object.assign(cloud.latencies, { apiMs: 20, invokeMs: 30 });
    const instances = many(150, () => add({ workMs: MINUTE }));
    instances.forEach((instance) => cloud.scaleIn(instance));
    await sleep(20 * SECOND);
    expect(instances.filter(({ app }) => app.refusingSince === undefined).length).toBe(0);
  }));

test("in a mass drain, Auto Scaling's rate goes to releasing the instances", () =>
  scenario({ workload: { heartbeatTimeout: '1h' }, latencies: { apiMs: 20 } }, async ({ cloud, add, calls }) => {
    const groups = many(3, (_, index) => {
      const name = `part-${index}`;
      return cloud.addGroup({ name, tags: tagged, targetGroups: [cloud.addTargetGroup({ name, delaySeconds: 30 })] });
    });
    // Their hooks open just before a sweep.
    await sleep(88 * SECOND);
    cloud.rateLimits = { autoscaling: [{ actions: /./, burst: 2, refillPerSecond: 2 }] };
    many(300, (_, index) => cloud.scaleIn(add({ group: groups[index % 3] })));
    await sleep(30 * SECOND + 1.25 * 150 * SECOND);

    expect(cloud.actions.map(({ by }) => by)).toEqual(Array(300).fill('call'));
    expect(cloud.executions.length).toBe(300);
    expect(calls('RecordLifecycleActionHeartbeat')).toEqual([]);
  }));

test('among many claims, an instance whose event was lost is still drained', () =>
  scenario({ workload: { heartbeatTimeout: '5m' } }, async ({ cloud, add, decided }) => {
    const lost = add();
    cloud.faults.event = (event) =>
      /Lifecycle/.test(event['detail-type']) && event.detail.EC2InstanceId === lost.id ? [] : undefined;
    await sleep(58 * SECOND);
    cloud.faults.call = ({ action }) => (action === 'DescribeAutoScalingInstances' ? { delayMs: 4000 } : undefined);
    [lost, ...many(60, () => add())].forEach((instance) => cloud.scaleIn(instance));
    const { record, tookMs } = await decided(lost);
    expect(record).toMatchObject({ outcome: 'drained', trigger: 'sweep' });
    expect(tookMs).toBeGreaterThan(MINUTE);
    expect(tookMs).toBeLessThan(2 * MINUTE);
  }));

test('a sweep outlasts the throttling of its first call', () =>
  scenario({}, async ({ cloud, logs }) => {
    const sweeps = () => logs().filter(({ Sweeps }) => Sweeps).length;
    const before = sweeps();
    let throttled = 0;
    cloud.faults.call = ({ action }) =>
      action === 'DescribeAutoScalingGroups' && ++throttled <= 6 ? { error: 'throttle' } : undefined;
    cloud.events.fireSchedules();
    await sleep(30 * SECOND);
    expect(sweeps()).toBe(before + 1);
  }));
