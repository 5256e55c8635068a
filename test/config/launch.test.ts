import { parseOne, refusalOf } from './support';

const volume = { mount: '/data' };

test('without a section, a launch only undoes a drain', () => {
  expect(parseOne({})).toMatchObject({
    launch: { always: false, deadlineSeconds: 600, defaultResult: 'continue', port: 8080 },
    rebalance: 'ignore',
    maintenance: 'replace',
  });
});

test('empty sections take the defaults', () => {
  expect(parseOne({ launch: {}, breaker: {} })).toMatchObject({
    launch: { always: true, deadlineSeconds: 900, defaultResult: 'abandon', budget: { releaseSeconds: 300 } },
    breaker: { after: 3, stopRefresh: true, pauseScaleIn: false },
  });
});

test('a stateful app needs no port, is retained, and its replacement can wait for days', () => {
  expect(parseOne({ preset: 'stateful', port: undefined, volume })).toMatchObject({
    defaultResult: 'retain',
    volume: { snapshot: false, otherZone: 'refuse' },
    budget: { releaseSeconds: 60 },
    launch: { always: true, heartbeatTimeoutSeconds: 1800, maxHeartbeats: 1000 },
  });
});

test.each(['20s', '95s', '47h'])('both budgets add up to a deadline of %s', (deadline) => {
  const workload = parseOne({ deadline, volume, launch: { deadline } });
  for (const { budget, deadlineSeconds } of [workload, workload.launch]) {
    expect(Object.values(budget).reduce((sum, seconds) => sum + seconds)).toBe(deadlineSeconds);
    expect(budget.workSeconds).toBeGreaterThanOrEqual(5);
  }
});

test.each([
  [{ volume: {} }, 'volume.mount: is empty'],
  [{ volume: { mount: 'data' } }, 'volume.mount: is not an absolute path'],
  [{ volume: { mount: '//' } }, 'volume.mount: cannot be a mount point'],
  [{ volume: { ...volume, timeout: '1h' } }, 'shorten volume.timeout'],
  [{ volume, launch: { defaultResult: 'continue' } }, 'launch.defaultResult: would let an instance serve without'],
  [{ launch: { setUp: 'make' } }, 'launch.setUp: is not a map'],
  [{ launch: { setUp: [{ run: 'a' }, { rn: 'b' }] } }, 'launch.setUp.1.rn: is not a known key. Did you mean run?'],
  [{ launch: { setUp: [{}] } }, 'launch.setUp.0: has nothing to do. Add run'],
  [
    { preset: 'stateful', port: undefined, launch: { ready: { get: '/' } } },
    'launch.ready: has no port for its request',
  ],
])('refuses %j', (keys, message) => {
  expect(refusalOf(keys).message).toContain(message);
});
