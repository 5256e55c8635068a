import { MINUTE, SECOND, scenario, sleep, tagged } from '../support/scenario';

const attached = (options) => (cloud) => ({ targetGroups: [cloud.addTargetGroup({ name: 'web', ...options })] });

test('every registration is gone, on each port and address, before the app refuses work', () =>
  scenario({}, async ({ cloud, add, decided }) => {
    const instance = add({ ips: ['10.0.0.5', '10.0.0.6'] });
    const neighbour = add();
    const twoPorts = cloud.addTargetGroup({ name: 'ports', tags: tagged });
    twoPorts.register(instance, { port: 8080 });
    twoPorts.register(instance, { port: 8443 });
    twoPorts.register(neighbour);
    cloud.addTargetGroup({ name: 'ips', targetType: 'ip', tags: tagged }).register(instance, { ip: '10.0.0.6' });
    cloud.addClassic({ name: 'old', tags: tagged }).register(instance);
    cloud.scaleIn(instance);
    const { action } = await decided(instance);

    const targets = cloud.balancers.flatMap((balancer) => balancer.targets);
    expect(targets.map(({ deregisteredAt }) => deregisteredAt)).toEqual(
      targets.map((target) => (target.instance === instance ? action.openedAt : undefined)),
    );
    expect(instance.app.refusingSince - action.openedAt).toBe(30 * SECOND);
  }));

test('a load balancer that the workload lists needs no tag, and one that is gone does no harm', () =>
  scenario({ workload: { classicLoadBalancers: ['listed', 'deleted'] } }, async ({ cloud, add, decided }) => {
    const instance = add();
    const [listed, other] = ['listed', 'other'].map((name) => cloud.addClassic({ name }));
    [listed, other].forEach((balancer) => balancer.register(instance));
    cloud.scaleIn(instance);
    expect((await decided(instance)).record.outcome).toBe('drained');
    expect([listed, other].map(({ targets }) => targets[0].deregisteredAt !== undefined)).toEqual([true, false]);
  }));

test('the listener stays up while an NLB still opens connections, though the count is zero', () =>
  scenario({}, async ({ cloud, add, decided }) => {
    const instance = add();
    cloud.addTargetGroup({ name: 'tcp', protocol: 'TCP', delaySeconds: 10, tags: tagged }).register(instance);
    cloud.scaleIn(instance);
    await sleep(119 * SECOND);
    expect(cloud.mayGetTraffic(instance)).toBe(true);
    expect(instance.app.refusingSince).toBeUndefined();
    instance.app.workFor(MINUTE);

    const { record } = await decided(instance);
    expect(record.outcome).toBe('drained');
    expect(instance.app.signalledAt).toBeGreaterThanOrEqual(instance.app.busyUntil);
  }));

test('an attached target group that drained before the hook is not waited for again', () =>
  scenario({ group: attached({ delaySeconds: 300 }) }, async ({ cloud, add, decided, calls }) => {
    const instance = add();
    cloud.scaleIn(instance);
    expect(await decided(instance)).toMatchObject({ tookMs: 0, record: { outcome: 'drained' } });
    expect(calls('DeregisterTargets')).toEqual([]);
  }));

test('after a short deregistration delay, the rest of the settle time is waited for', () =>
  scenario({ group: attached({ delaySeconds: 10 }) }, async ({ cloud, add, decided }) => {
    const instance = add();
    cloud.scaleIn(instance);
    expect((await decided(instance)).tookMs).toBe(20 * SECOND);
  }));

test('a settle time that the workload states holds without any load balancer', () =>
  scenario({ workload: { settle: '45s' } }, async ({ cloud, add, decided }) => {
    const instance = add();
    cloud.scaleIn(instance);
    expect((await decided(instance)).tookMs).toBe(45 * SECOND);
  }));

test('a retry that finds no target left still waits for late traffic', () =>
  scenario({}, async ({ cloud, add, decided }) => {
    const instance = add();
    cloud.addTargetGroup({ name: 'web', delaySeconds: 0, tags: tagged }).register(instance);
    cloud.faults.call = ({ action }) => (action === 'DeregisterTargets' ? { kill: 'after' } : undefined);
    cloud.scaleIn(instance);
    const { action, record } = await decided(instance);
    expect(record.outcome).toBe('drained');
    expect(instance.app.refusingSince - action.openedAt).toBeGreaterThanOrEqual(30 * SECOND);
  }));

test.each(['DeregisterTargets', 'GetResources', 'DescribeTargetHealth'])(
  'while %s is denied, the app serves until its time is up, and the record names the call',
  (denied) =>
    scenario({}, async ({ cloud, add, decided }) => {
      const instance = add();
      cloud.addTargetGroup({ name: 'web', tags: tagged }).register(instance);
      cloud.faults.call = ({ action }) => (action === denied ? { error: 'denied' } : undefined);
      cloud.scaleIn(instance);
      const { action, record } = await decided(instance);

      expect(instance.app.refusingSince - action.openedAt).toBeGreaterThanOrEqual(
        record.plan.budget.workSeconds * SECOND,
      );
      expect(instance.app.ended.how).toBe('clean');
      expect(action.by).toBe('call');
      expect(record).toMatchObject({
        outcome: 'failed',
        cause: { step: 'DeregisterTargets', message: expect.stringContaining(`:${denied}`) },
      });
    }),
);

test("a Cloud Map entry is found by its address, and clients' caches get their time after it is gone", () =>
  scenario({ workload: { cloudMapServices: ['srv-one', 'srv-deleted'] } }, async ({ cloud, add, decided }) => {
    const [instance, neighbour] = [add(), add()];
    const service = cloud.cloudMap.addService('srv-one', 60);
    cloud.cloudMap.register(service, instance, 'api-7');
    cloud.cloudMap.register(service, neighbour, 'api-8');
    cloud.scaleIn(instance);
    const { record, tookMs } = await decided(instance);

    expect(record.outcome).toBe('drained');
    expect(instance.app.refusingSince).toBeGreaterThanOrEqual(cloud.cloudMap.cachedUntil(instance));
    expect(tookMs).toBeLessThan(70 * SECOND);
    expect(cloud.cloudMap.cachedUntil(neighbour)).toBe(Infinity);
  }));

describe('a read that lags behind a registration', () => {
  const lagOnce = (cloud) => {
    const lists = /^(DescribeTargetHealth|DescribeInstanceHealth|ListInstances)$/;
    const until = Date.now() + SECOND;
    cloud.faults.call = ({ action }) =>
      lists.test(action) && Date.now() < until ? { staleMs: 8 * SECOND } : undefined;
  };

  test.each([
    ['a target group', (cloud) => cloud.addTargetGroup({ name: 'web', tags: tagged })],
    ['a Classic load balancer', (cloud) => cloud.addClassic({ name: 'web', tags: tagged })],
  ])('leaves no path open in %s', (_, addBalancer) =>
    scenario({}, async ({ cloud, add, decided }) => {
      const [instance, balancer] = [add(), addBalancer(cloud)];
      await sleep(MINUTE);
      balancer.register(instance);
      lagOnce(cloud);
      cloud.scaleIn(instance);
      expect((await decided(instance)).record.outcome).toBe('drained');
      expect(instance.app.refusingSince - balancer.targets[0].deregisteredAt).toBe(30 * SECOND);
    }),
  );

  test('leaves no path open when the function dies on the second deregistration', () =>
    scenario({}, async ({ cloud, add, decided }) => {
      const [instance, balancer] = [add(), cloud.addTargetGroup({ name: 'web', delaySeconds: 0, tags: tagged })];
      balancer.register(instance);
      lagOnce(cloud);
      cloud.scaleIn(instance);
      await sleep(2 * SECOND);
      cloud.faults.call = ({ action }) => (action === 'DeregisterTargets' ? { kill: 'after' } : undefined);
      await decided(instance);
      expect(instance.app.refusingSince - balancer.targets[0].deregisteredAt).toBeGreaterThanOrEqual(30 * SECOND);
    }));

  test("is not taken for Auto Scaling's own deregistration before the hook", () =>
    scenario({ group: attached({ delaySeconds: 300 }) }, async ({ cloud, add }) => {
      const instance = add({ spot: true });
      lagOnce(cloud);
      cloud.interrupt(instance);
      await cloud.until(() => instance.app.refusingSince);
      expect(cloud.mayGetTraffic(instance)).toBe(false);
    }));

  test.each([
    ['adds nothing to the settle time of another load balancer', {}, ['blue'], 30],
    ['takes 10 s where there is nothing else to wait for', {}, [], 10],
    ['leaves a short deadline half of its time for work', { deadline: '20s' }, [], undefined],
  ])('is ruled out by a second look, which %s', (_, workload, members, seconds) =>
    scenario({ workload }, async ({ cloud, add, decided }) => {
      const instance = add();
      cloud.addTargetGroup({ name: 'green', tags: tagged });
      for (const name of members) cloud.addTargetGroup({ name, tags: tagged }).register(instance);
      cloud.scaleIn(instance);
      const { record, tookMs } = await decided(instance);
      expect(record.outcome).toBe('drained');
      expect(tookMs).toBe((seconds ?? Math.ceil(record.plan.budget.workSeconds / 2)) * SECOND);
    }),
  );
});
