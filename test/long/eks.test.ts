import { workUntil } from '../../lambdas/core/schedule';
import { MINUTE, SECOND, launching, sleep } from '../support/scenario';
import { POLL_LAG_MS, drainUnderQuota, inCluster, work } from '../workflow/clusters';

const inEks = (options, story) => inCluster('eks', options, story);
const OUT_OF_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';
const isClosed = ({ isCordoned, object }) => [isCordoned, OUT_OF_LOAD_BALANCERS in object.metadata.labels];
const SHORT = { workload: { defaultResult: 'continue', deadline: '1m' } };
const retain = { workload: { defaultResult: 'retain', deadline: '1m' } };

test('the node is cordoned, its pods are evicted, its fixtures stay, and the last pod releases it', async () => {
  const calls = await inEks({}, async ({ cloud, cluster, addNode, drain }) => {
    cloud.faults.call = ({ service }) => (service === 'kubernetes' ? { pageSize: 1 } : undefined);
    addNode();
    const node = addNode({}, { nodeName: 'not-its-dns-name' });
    cluster.addDeployment({ name: 'web', replicas: 4, run: work({ stopMs: 15_300 }), preStopSeconds: 5 });
    const pods = cluster.on(node);
    cluster.addDaemonSet({ name: 'logs', run: work() });
    const left = [
      cluster.on(node).at(-1),
      ...['mirror', 'finished'].map((kind) => cluster.addPod(node, { name: kind, kind })),
    ];
    const { action, record } = await drain(node);
    expect(record).toMatchObject({
      outcome: 'drained',
      result: 'CONTINUE',
      emptying: { node: { name: 'not-its-dns-name' } },
      problems: [],
    });
    expect(isClosed(cluster.hosts.get(node))).toEqual([true, true]);
    expect(pods.map(({ exitCode, deletion }) => [exitCode, deletion.graceSeconds])).toEqual([
      [0, 30],
      [0, 30],
    ]);
    expect(left.filter(({ deletion }) => deletion)).toEqual([]);
    expect(action.closedAt - pods[1].goneAt).toBeLessThan(POLL_LAG_MS);
  });
  expect(calls.filter(({ action }) => action === 'create pods/eviction')).toHaveLength(2);
  expect(calls.filter(({ service }) => service === 'ssm')).toEqual([]);
});

test('a pod that ends within seconds releases its node at the next check', () =>
  inEks({}, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'web', replicas: 1, run: work({ stopMs: 3300 }) });
    const [pod] = cluster.on(node);
    expect((await drain(node)).action.closedAt - pod.goneAt).toBeLessThan(POLL_LAG_MS);
  }));

test('pods serve until the load balancer that sends to the node has settled', () =>
  inEks({}, async ({ cloud, cluster, addNode, drain }) => {
    const [node] = [addNode(), addNode()];
    const balancer = cloud.addTargetGroup({ name: 'web', tags: { 'asg-drain:workload': 'api' } });
    balancer.register(node);
    cluster.addDeployment({ name: 'web', replicas: 1, run: work() });
    const [pod] = cluster.on(node);
    expect((await drain(node)).record.outcome).toBe('drained');
    expect(pod.stop.at - balancer.targets[0].deregisteredAt).toBe(30 * SECOND);
  }));

test('a disruption budget lets one pod go at a time', () =>
  inEks({}, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'web', replicas: 3, run: work(), budget: { minAvailable: 2 } });
    const pods = cluster.on(node);
    addNode();
    const { action, record } = await drain(node);
    const replacements = cluster.history.slice(3);
    expect(record.outcome).toBe('drained');
    for (const index of [1, 2]) expect(pods[index].stop.at).toBeGreaterThanOrEqual(replacements[index - 1].readyAt);
    expect(action.closedAt - pods[2].goneAt).toBeLessThan(POLL_LAG_MS);
  }));

test.each([
  ['continue', { result: 'CONTINUE', status: 'closed' }],
  ['retain', { result: 'ABANDON', status: 'retained' }],
])('under %s, a budget that never yields is named with its pod and zonal volume', (defaultResult, end) =>
  inEks({ workload: { defaultResult, deadline: '1m' } }, async ({ cluster, addNode, drain }) => {
    const [node] = [addNode({ zone: 'us-east-1a' }), addNode({ zone: 'us-east-1b' })];
    cluster.addDeployment({ name: 'db', replicas: 1, run: work(), budget: { minAvailable: 1 }, volumeZone: node.zone });
    const [pod] = cluster.on(node);
    const { record, tookMs } = await drain(node);
    expect(record).toMatchObject({ outcome: 'deadline', ...end });
    expect(record.cause.message).toContain(`pod default/${pod.name}: The disruption budget db needs 1`);
    expect(record.cause.message).toMatch(/volume pvc-.* cannot move, as no other node in us-east-1a/);
    expect(pod.deletion).toBeUndefined();
    expect(tookMs).toBeLessThanOrEqual(MINUTE);
  }),
);

test('critical pods go last', () =>
  inEks({}, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'dns', replicas: 1, run: work(), priority: 2_000_000_000 });
    cluster.addDeployment({ name: 'web', replicas: 1, run: work({ stopMs: 20 * SECOND }), emptyDir: true });
    const [dns, web] = cluster.on(node);
    expect((await drain(node)).record.outcome).toBe('drained');
    expect([dns.stop.at, dns.exitCode]).toEqual([web.goneAt, 0]);
  }));

test.each(['bare', 'job'])('a %s pod may finish', (kind) =>
  inEks({}, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    const pod = cluster.addPod(node, { name: 'report', kind, run: work({ lifeMs: MINUTE }) });
    const { action, record } = await drain(node);
    expect([record.outcome, pod.stop]).toEqual(['drained', undefined]);
    expect(action.closedAt - pod.endedAt).toBeLessThan(POLL_LAG_MS);
  }),
);

test.each([
  ['bare', 'has no controller'],
  ['job', 'runs a Job'],
])('a %s pod that does not finish is evicted when time is up', (kind, reason) =>
  inEks(SHORT, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    const pod = cluster.addPod(node, { name: 'report', kind, run: work() });
    const { action, record } = await drain(node);
    expect(pod.stop.at - action.openedAt).toBe(record.plan.budget.workSeconds * SECOND);
    expect([record.outcome, pod.exitCode]).toEqual(['deadline', 0]);
    expect(record.cause.message).toContain(`pod default/${pod.name} ${reason}`);
  }),
);

test('retain evicts no bare pod, and shortens no grace period', () =>
  inEks(retain, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'web', replicas: 1, run: work({ stopMs: Infinity }), graceSeconds: 3600 });
    const bare = cluster.addPod(node, { name: 'debug' });
    expect((await drain(node)).record).toMatchObject({ outcome: 'deadline', status: 'retained' });
    expect([cluster.on(node)[0].deletion.graceSeconds, bare.isHealthy]).toEqual([3600, true]);
  }));

test('a grace period is fitted to the deadline, and the pod that it kills is named', () =>
  inEks(SHORT, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'web', replicas: 1, run: work({ stopMs: Infinity }), graceSeconds: 3600 });
    const [pod] = cluster.on(node);
    const { record, tookMs } = await drain(node);
    expect(pod.deletion.graceSeconds).toBe(record.plan.budget.workSeconds + record.plan.cluster.stopSeconds - 2);
    expect(record).toMatchObject({ outcome: 'failed', cause: { message: `pod default/${pod.name} was killed` } });
    expect(tookMs).toBeLessThanOrEqual(MINUTE);
  }));

test('a kill is remembered while other pods stop', () =>
  inEks({}, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'stuck', replicas: 1, run: work({ stopMs: Infinity }), graceSeconds: 5 });
    cluster.addDeployment({ name: 'slow', replicas: 1, run: work({ stopMs: 25 * SECOND }) });
    expect((await drain(node)).record.cause.message).toMatch(/stuck.* was killed/);
  }));

test('the node is held until its volumes are detached', () =>
  inEks({ cluster: { detachSeconds: 17 } }, async ({ cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'db', replicas: 1, run: work(), volumeZone: node.zone });
    const [pod] = cluster.on(node);
    const { action, record } = await drain(node);
    expect([record.outcome, action.closedAt - pod.endedAt]).toEqual(['drained', 17 * SECOND]);
  }));

test('a volume is waited for, though the check that evicted its pod died', () =>
  inEks({ cluster: { detachSeconds: 17 } }, async ({ cloud, cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({ name: 'db', replicas: 1, run: work(), volumeZone: node.zone });
    const [pod] = cluster.on(node);
    // No check answers before the detach has begun.
    cloud.faults.call = ({ action }) =>
      action === 'create pods/eviction' || (action === 'list pods' && pod.stop && !pod.endedAt)
        ? { kill: 'after' }
        : undefined;
    const { action, record } = await drain(node);
    expect(record.outcome).toBe('drained');
    expect(action.closedAt - pod.endedAt).toBeGreaterThanOrEqual(17 * SECOND);
  }));

test.each([
  [401, /401.*access entry/, {}],
  [403, /403.*cannot get resource "nodes".*rbac\.yaml/, { rbac: { rules: [] } }],
])('a %i is named, with its remedy', (status, message, cluster) =>
  inEks({ workload: { accessEntry: status !== 401 }, cluster }, async ({ addNode, drain }) => {
    const { record, tookMs } = await drain(addNode());
    expect(record).toMatchObject({ outcome: 'failed', result: 'CONTINUE' });
    expect(record.cause.message).toMatch(message);
    expect(tookMs).toBeLessThanOrEqual(5 * MINUTE);
  }),
);

test('an instance that never joined is released after a short recheck', () =>
  inEks({}, async ({ add, drain }) => {
    const { record, tookMs } = await drain(add());
    expect(record).toMatchObject({ outcome: 'skipped', result: 'CONTINUE' });
    expect(tookMs).toBeLessThan(30 * SECOND);
  }));

test('under Spot every grace period ends before the instance does', () =>
  inEks({}, async ({ cloud, cluster, addNode, decided }) => {
    const node = addNode({ spot: true });
    cluster.addDeployment({ name: 'web', replicas: 1, run: work({ stopMs: MINUTE }), graceSeconds: 600 });
    const [pod] = cluster.on(node);
    cloud.interrupt(node);
    const { record } = await decided(node);
    expect(record).toMatchObject({ reason: 'spot', outcome: 'drained' });
    expect(pod.deletion.endsAt).toBeLessThan(record.deadlineAt);
  }));

const joining = (join) => launching({ join });

test.each([{}, { setUp: { run: 'warm-cache' } }])('a launch of %j waits for the node to be Ready', (launch) =>
  inEks(
    { workload: { launch }, group: joining({ afterMs: 20 * SECOND, readyMs: MINUTE }) },
    async ({ cloud, cluster, group, launched, calls }) => {
      const node = cloud.scaleOut(group);
      const { action, record } = await launched(node);
      expect([record.outcome, action.result, cluster.hosts.get(node).isReady]).toEqual(['ready', 'CONTINUE', true]);
      expect(action.closedAt - action.openedAt).toBeGreaterThanOrEqual(MINUTE);
      expect(calls('SendCommand')).toHaveLength(launch.setUp ? 1 : 0);
    },
  ),
);

test('a node that never becomes Ready is abandoned', () =>
  inEks(
    { workload: { launch: { deadline: '2m' } }, group: joining({ readyMs: 60 * MINUTE }) },
    async ({ cloud, group, launched }) => {
      const { action, record } = await launched(cloud.scaleOut(group));
      expect(action.result).toBe('ABANDON');
      expect(record.cause.message).toContain('is not Ready');
    },
  ));

test.each(['Running', 'Stopped'])('a node that returns from a %s pool takes pods again', (state) =>
  inEks({ group: launching({ warmPool: { state } }) }, async ({ cloud, cluster, group, addNode, drain, launched }) => {
    const node = addNode();
    expect((await drain(node)).record).toMatchObject({ outcome: 'drained', fate: 'returns' });
    await sleep(2 * MINUTE);
    cloud.scaleOut(group);
    expect((await launched(node)).record.outcome).toBe('ready');
    expect(isClosed(cluster.hosts.get(node))).toEqual([false, false]);
  }),
);

const NEVER_STOPS = { replicas: 1, run: work({ stopMs: Infinity }) };
const TOLERANT = { tolerations: [{ operator: 'Exists' }] };
const evictions = (calls) => calls('create pods/eviction').filter(({ error }) => !error);

describe('pods', () => {
  test.each([
    ['runs-once', {}],
    ['annotation', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' }, restartPolicy: 'Always' }],
    ['annotation', { annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' } }],
  ])('the filter %s lets the pod of a custom controller finish: %j', (filter, options) =>
    inEks({}, async ({ cloud, cluster, addNode, records, decided }) => {
      const node = addNode();
      const pod = cluster.addPod(node, { name: 'ci', kind: 'custom', run: work({ lifeMs: 15 * SECOND }), ...options });
      cloud.scaleIn(node);
      await sleep(10 * SECOND);
      expect((await records(node))[0].emptying.holders).toEqual([{ filter, count: 1, names: [`default/${pod.name}`] }]);
      const { record } = await decided(node);
      expect([record.outcome, record.emptying.holders, pod.stop]).toEqual(['drained', [], undefined]);
    }),
  );

  test.each([
    ['tolerates every taint', () => TOLERANT, 1],
    // Those that come back within 3 s cannot be told from pods that were placed just before the cordon.
    ['names its node', (node) => ({ pinnedTo: node }), 4],
  ])('a pod that %s and comes back does not hold the node', (_, options, times) =>
    inEks({}, async ({ cluster, addNode, drain, calls }) => {
      const node = addNode();
      cluster.addDeployment({ name: 'agent', replicas: 1, run: work(), ...options(node) });
      cluster.addDeployment({ name: 'web', replicas: 1, run: work({ stopMs: 10 * SECOND }) });
      const { record, tookMs } = await drain(node);
      expect([record.outcome, evictions(calls).length]).toEqual(['drained', times + 1]);
      expect(cluster.history.filter(({ instance }) => instance === node)).toHaveLength(times + 2);
      expect(tookMs).toBeLessThan(20 * SECOND);
    }),
  );

  test('a tolerant pod that arrives after the cordon, and before any eviction, is stopped cleanly', () =>
    inEks({}, async ({ cloud, cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addPod(node, { name: 'report', run: work({ lifeMs: 20 * SECOND }) });
      const agent = { name: 'agent', replicas: 1, run: work({ stopMs: 10 * SECOND }), ...TOLERANT };
      cloud.after(10 * SECOND, () => cluster.addDeployment(agent));
      const { record } = await drain(node);
      expect([record.outcome, cluster.history[1].exitCode]).toEqual(['drained', 0]);
    }));

  test('a pod that never started, and one that hangs on a finalizer, end cleanly', () =>
    inEks({}, async ({ cluster, addNode, drain }) => {
      const node = addNode();
      const broken = cluster.addPod(node, { name: 'broken', kind: 'job', startFault: 'ImagePullBackOff' });
      cluster.addDeployment({ name: 'web', replicas: 1, run: work(), finalizers: ['example.com/keep'] });
      const { record, tookMs } = await drain(node);
      expect(record).toMatchObject({ outcome: 'drained', problems: [] });
      expect([broken.stop.reason, cluster.history[1].goneAt]).toEqual(['Evicted', undefined]);
      expect(tookMs).toBeLessThan(10 * SECOND);
    }));

  test("a DaemonSet's EFS claim does not stand in for an EBS volume that is still attached", () =>
    inEks({ cluster: { detachSeconds: 17 } }, async ({ cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addDeployment({ name: 'db', replicas: 1, run: work(), volumeZone: node.zone });
      cluster.addDaemonSet({ name: 'backup', run: work(), sharedVolume: true });
      const { action, record } = await drain(node);
      expect(record.outcome).toBe('drained');
      expect(action.closedAt - cluster.history[0].endedAt).toBeGreaterThanOrEqual(17 * SECOND);
    }));

  test('a workload names pods to wait for, to stop last and to leave', () =>
    inEks(
      { workload: { waitFor: ['role=render'], stopLast: ['default/logs-*'], leave: ['default/debug'] } },
      async ({ cluster, addNode, drain }) => {
        const node = addNode();
        const render = { run: work({ lifeMs: 20 * SECOND }), labels: { role: 'render' }, restartPolicy: 'Always' };
        const awaited = cluster.addPod(node, { name: 'render', kind: 'custom', ...render });
        const left = cluster.addPod(node, { name: 'debug' });
        cluster.addDaemonSet({ name: 'logs', run: work() });
        const last = cluster.history[2];
        const { record, tookMs } = await drain(node);
        expect([record.outcome, awaited.stop, left.deletion, last.exitCode]).toEqual([
          'drained',
          undefined,
          undefined,
          0,
        ]);
        expect(last.stop.at).toBeGreaterThanOrEqual(awaited.endedAt);
        expect(tookMs).toBeLessThan(30 * SECOND);
      },
    ));

  test('the record keeps what held the node when time was up', () =>
    inEks(SHORT, async ({ cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addPod(node, { name: 'debug' });
      expect((await drain(node)).record).toMatchObject({
        outcome: 'deadline',
        emptying: { holders: [{ filter: 'no-controller', count: 1, names: ['default/debug'] }] },
      });
    }));
});

describe('a kill', () => {
  test('is seen though the function dies between the eviction and its save, and the pod is gone by the retry', () =>
    inEks({}, async ({ cloud, cluster, addNode, drain, calls }) => {
      const node = addNode();
      cluster.addDeployment({ name: 'stuck', ...NEVER_STOPS, graceSeconds: 2 });
      const [pod] = cluster.on(node);
      // No check answers before the detach has begun.
    cloud.faults.call = ({ action }) =>
      action === 'create pods/eviction' || (action === 'list pods' && pod.stop && !pod.endedAt)
        ? { kill: 'after' }
        : undefined;
      cloud.faults.invoke = () => (pod.stop && !pod.goneAt ? { delayMs: 5 * SECOND } : undefined);
      expect((await drain(node)).record.cause.message).toBe(`pod default/${pod.name} was killed`);
      expect(calls('create pods/eviction')).toHaveLength(1);
    }));

  test('is not ruled out when the cluster was out of reach for longer than it keeps its changes', () =>
    inEks({}, async ({ cloud, cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addDeployment({ name: 'stuck', ...NEVER_STOPS });
      const [pod] = cluster.on(node);
      const isDown = () => Date.now() > pod.stop?.at && Date.now() < pod.stop.at + 2 * MINUTE;
      cloud.faults.call = ({ service }) => (service === 'kubernetes' && isDown() ? { error: 'server' } : undefined);
      const { record } = await drain(node);
      expect([record.outcome, record.cause.message]).toEqual([
        'failed',
        expect.stringContaining('may have been killed'),
      ]);
    }));

  test('by a forced deletion is seen', () =>
    inEks({}, async ({ cloud, cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addDeployment({ name: 'stuck', ...NEVER_STOPS });
      cloud.after(10 * SECOND, () => cluster.history[0].forceDelete());
      expect((await drain(node)).record.cause.message).toMatch(/stuck.* was deleted by force/);
    }));
});

describe('the node', () => {
  const RETAINING = { workload: { defaultResult: 'retain', deadline: '30m' } };
  const staleEc2 = ({ service }) => (service === 'ec2' ? { staleMs: 9 * SECOND } : undefined);
  const isAboutEc2 = ({ source }) => source === 'aws.ec2';

  test.each([
    ['', () => {}],
    [', though EC2 reads are stale', ({ cloud }) => (cloud.faults.call = staleEc2)],
    [
      ", though EC2's event is lost",
      ({ cloud }) => (cloud.faults.event = (event) => (isAboutEc2(event) ? [] : undefined)),
    ],
    [
      ', though EC2 reads are stale and its evictions wait for a load balancer',
      ({ cloud, cluster }) => {
        cloud.faults.call = staleEc2;
        cluster.expose({ name: 'web', type: 'LoadBalancer', loadBalancerClass: 'nlb', externalTrafficPolicy: 'Local' });
      },
    ],
  ])('is gone within a minute of its termination%s', (_, arrange) =>
    inEks({ ...RETAINING, latencies: { healthCheckMs: 10 * MINUTE } }, async (scene) => {
      const { cloud, cluster, addNode, drain } = scene;
      const node = addNode();
      cluster.addPod(node, { name: 'report', kind: 'job' });
      arrange(scene);
      cloud.after(45 * SECOND, () => cloud.ec2.kill(node));
      const { record } = await drain(node);
      expect(record).toMatchObject({ outcome: 'gone', status: 'closed', cause: { code: 'instance-dead' } });
      expect(record.endedAt - node.killedAt).toBeLessThan(MINUTE);
    }),
  );

  test.each([
    ['ten minutes before its drain', 0, 10 * MINUTE],
    ['during its drain', 20 * SECOND, 0],
  ])('is gone within five minutes if it became unreachable and impaired %s', (_, failsAfterMs, leavesAfterMs) =>
    inEks(RETAINING, async ({ cloud, cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addDeployment({ name: 'web', replicas: 1, run: work() });
      cluster.addPod(node, { name: 'report', kind: 'job' });
      cloud.after(failsAfterMs, () => {
        cluster.cutOff(node);
        node.impaired = true;
      });
      await sleep(leavesAfterMs);
      const { record, tookMs } = await drain(node);
      expect(record).toMatchObject({ outcome: 'gone', status: 'closed', result: 'CONTINUE' });
      expect(tookMs).toBeLessThan(5 * MINUTE);
    }),
  );

  test('is neither gone nor drained while it is unreachable and passes its status checks', () =>
    inEks(retain, async ({ cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addDeployment({ name: 'web', replicas: 1, run: work() });
      cluster.cutOff(node);
      await sleep(MINUTE);
      expect((await drain(node)).record).toMatchObject({ outcome: 'deadline', status: 'retained' });
    }));

  test('of another instance that took its name is never touched', () =>
    inEks({}, async ({ cluster, addNode, drain, calls }) => {
      const node = addNode();
      cluster.addPod(node, { name: 'report', kind: 'job' });
      const drained = drain(node);
      await sleep(10.5 * SECOND);
      cluster.deleteNode(node);
      const heir = addNode({}, { nodeName: node.privateDnsName });
      cluster.addDeployment({ name: 'web', replicas: 1, run: work() });
      // Cordoned, so that only its provider id tells it from the node that is being drained.
      cluster.hosts.get(heir).patch({ spec: { unschedulable: true } });
      const { record } = await drained;
      expect(record).toMatchObject({ outcome: 'failed', cause: { message: expect.stringContaining('was removed') } });
      expect([isClosed(cluster.hosts.get(heir)), evictions(calls)]).toEqual([[true, false], []]);
      expect(cluster.on(heir)[0].isHealthy).toBe(true);
    }));

  test('is cordoned again if somebody uncordons it, and what arrived meanwhile is evicted', () =>
    inEks({}, async ({ cloud, cluster, addNode, drain }) => {
      const node = addNode();
      cluster.addPod(node, { name: 'report', run: work({ lifeMs: 20 * SECOND }) });
      cloud.after(10.5 * SECOND, () => {
        cluster.hosts.get(node).patch({ spec: { unschedulable: false } });
        cluster.addDeployment({ name: 'web', replicas: 1, run: work() });
      });
      expect((await drain(node)).record.outcome).toBe('drained');
      expect(isClosed(cluster.hosts.get(node))).toEqual([true, true]);
      expect(cluster.history[1]).toMatchObject({ instance: node, exitCode: 0 });
    }));
});

describe("the cluster's own load balancers", () => {
  const NLB = { name: 'web', type: 'LoadBalancer', loadBalancerClass: 'service.k8s.aws/nlb' };
  const IP_TARGETS = { annotations: { 'service.beta.kubernetes.io/aws-load-balancer-nlb-target-type': 'ip' } };

  test.each([
    ['the policy Cluster', {}, {}, 0, 150],
    ['the policy Local', { externalTrafficPolicy: 'Local' }, {}, 150, 153],
    ['the policy Local for other pods', { name: 'ingress', externalTrafficPolicy: 'Local' }, {}, 0, 150],
    ['IP targets', IP_TARGETS, {}, 0, 3],
    ["a workload's own settle", {}, { settle: '10s' }, 10, 13],
  ])('with %s, decide when pods are evicted and the node is released', (_, service, workload, evictedAt, releasedAt) =>
    inEks({ workload }, async ({ cluster, addNode, drain }) => {
      const node = addNode();
      cluster.expose({ ...NLB, ...service });
      cluster.addDeployment({ name: 'web', replicas: 1, run: work() });
      const { action, record, tookMs } = await drain(node);
      expect([record.outcome, cluster.history[0].stop.at - action.openedAt]).toEqual(['drained', evictedAt * SECOND]);
      expect(tookMs).toBeGreaterThanOrEqual(releasedAt * SECOND);
      expect(tookMs).toBeLessThan(releasedAt * SECOND + POLL_LAG_MS);
    }),
  );

  test('are assumed to exist if Services may not be listed, and the record names the remedy', () =>
    inEks({}, async ({ cloud, addNode, drain }) => {
      cloud.faults.call = ({ action }) => (action === 'list services' ? { error: 'denied' } : undefined);
      const { record, tookMs } = await drain(addNode());
      expect([record.outcome, tookMs]).toEqual(['drained', 150 * SECOND]);
      expect(record.problems).toMatchObject([{ code: 'denied', message: expect.stringMatching(/services.*rbac/) }]);
    }));

  test.each([
    ['Cluster', 3 * SECOND, false],
    ['Local', 3 * SECOND, false],
    ['Cluster', Infinity, true],
  ])(
    'outlast a Spot warning: with the policy %s and a pod that stops in %d ms, the alarm is %s',
    (policy, stopMs, alarms) =>
      inEks({}, async ({ cloud, cluster, addNode, decided, logs }) => {
        const node = addNode({ spot: true });
        cluster.expose({ ...NLB, externalTrafficPolicy: policy });
        cluster.addDeployment({ name: 'web', replicas: 1, run: work({ stopMs }) });
        cloud.interrupt(node);
        const { record } = await decided(node);
        expect(record).toMatchObject(
          alarms ? { outcome: 'failed' } : { outcome: 'deadline', cause: { step: 'Settle' } },
        );
        expect(logs().some(({ UncleanDrains }) => UncleanDrains > 0)).toBe(alarms);
      }),
  );
});

test('no function runs while time passes', () =>
  inEks({}, async ({ cloud, cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addDeployment({
      name: 'web',
      replicas: 2,
      run: work(),
      budget: { minAvailable: 1 },
      volumeZone: node.zone,
    });
    cluster.addPod(node, { name: 'report', run: work({ lifeMs: 30 * SECOND }) });
    addNode();
    const durations = [];
    const invoke = cloud.lambda.invoke.bind(cloud.lambda);
    cloud.lambda.invoke = async (name, payload) => {
      const startedAt = Date.now();
      const answer = await invoke(name, payload);
      if (payload.includes('EmptyNode')) durations.push(Date.now() - startedAt);
      return answer;
    };
    expect((await drain(node)).record.outcome).toBe('drained');
    expect(durations.length).toBeGreaterThan(10);
    expect(Math.max(...durations)).toBe(0);
  }));

test('ten nodes drain under a Lambda quota of 10, and a Spot warning among them is served within seconds', () =>
  drainUnderQuota(10));

test.each([{}, { settle: '30s' }])('a node that reboots under its pods is not drained, with %j', (workload) =>
  inEks({ workload }, async ({ cloud, cluster, addNode, drain }) => {
    const node = addNode();
    const boot = (bootID) => cluster.hosts.get(node).patch({ status: { nodeInfo: { bootID } } });
    boot('first');
    cluster.addPod(node, { name: 'report', kind: 'job', run: work({ lifeMs: 12 * SECOND }) });
    cloud.after(12 * SECOND, () => boot('second'));
    const { record } = await drain(node);
    expect(record).toMatchObject({ outcome: 'failed', cause: { message: expect.stringContaining('rebooted') } });
  }),
);

test('a Job that is evicted is never recorded as drained, even if time runs out in the middle of a check', () =>
  inEks({ workload: { deadline: '2m' } }, async ({ cloud, cluster, addNode, drain, records }) => {
    const node = addNode();
    cluster.addPod(node, { name: 'report', kind: 'job', run: work() });
    const draining = drain(node);
    await sleep(10 * SECOND);
    const endOfWork = workUntil((await records(node))[0]);
    cloud.faults.call = ({ action }) => {
      const leftMs = endOfWork - Date.now();
      return action === 'list pods' && leftMs > 0 && leftMs <= 4 * SECOND ? { delayMs: leftMs } : undefined;
    };
    expect((await draining).record.outcome).toBe('deadline');
  }));

test.each([
  ['evicts', 'failed', [{ type: 'DisruptionTarget', status: 'True' }], {}],
  ['evicts before the first check', 'failed', [{ type: 'DisruptionTarget', status: 'True' }], { settle: '30s' }],
  ['deletes', 'drained', [], {}],
  ['deletes before the first check', 'drained', [], { settle: '30s' }],
])("a Job's pod that something else %s makes the drain %s", (_, outcome, conditions, workload) =>
  inEks({ workload }, async ({ cloud, cluster, addNode, drain }) => {
    const node = addNode();
    cluster.addPod(node, { name: 'report', kind: 'job', run: work({ stopMs: Infinity }), graceSeconds: 5 });
    const [pod] = cluster.on(node);
    cloud.after(10 * SECOND, () => {
      const status = pod.status.bind(pod);
      pod.status = () => ({ ...status(), conditions });
      pod.evict('user');
    });
    expect((await drain(node)).record.outcome).toBe(outcome);
  }),
);
