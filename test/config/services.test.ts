import { planDrain } from '../../ssm-documents/plan';
import { parseOne, refusalOf } from './support';

const NONE = { service: undefined, port: undefined };
const AS_ITS_UNIT_SAYS = { action: { kind: 'stop' } };

test.each([
  [
    { preset: 'queue-worker', port: undefined },
    { stopAdmission: AS_ITS_UNIT_SAYS, activeWork: { exit: true }, exitsWhenDrained: true },
  ],
  [
    { preset: 'queue-worker', port: undefined, activeWork: { run: 'count' } },
    { stopAdmission: AS_ITS_UNIT_SAYS, exitsWhenDrained: true },
  ],
  [
    { preset: 'batch', activeWork: 'exit' },
    { deadlineSeconds: 43_200, stopAdmission: AS_ITS_UNIT_SAYS },
  ],
  [
    { preset: 'batch', checkpoint: { timeout: '5m' } },
    { checkpoint: { timeoutSeconds: 300, action: { path: '/checkpoint' } } },
  ],
  [
    { preset: 'batch', port: undefined, activeWork: { run: 'count' }, exitsWhenDrained: true },
    { stopAdmission: AS_ITS_UNIT_SAYS },
  ],
  [{ port: undefined }, { service: 'api', connections: { silenceSeconds: 60 } }],
  [
    { ...NONE, container: 'web' },
    { container: 'web', connections: { silenceSeconds: 60 } },
  ],
  [{ port: [8443, ' 8080', 8443] }, { port: 8443, ports: [8443, 8080] }],
  [
    { connections: { silence: '2 min', sessionLimit: '0s', ignore: ['10.0.4.0/24', ' FD00::1 '] } },
    { connections: { silenceSeconds: 120, sessionLimitSeconds: 0, ignoredPeers: ['10.0.4.0/24', 'fd00::1'] } },
  ],
  [{ safeToStop: { run: 'in-sync' } }, { maxConcurrent: 1 }],
  [{ safeToStop: { run: 'in-sync' }, maxConcurrent: 2 }, { maxConcurrent: 2 }],
  [{ ...NONE, services: [{ service: 'a', port: 1, safeToStop: { get: '/' } }] }, { maxConcurrent: 1 }],
  [{ preset: 'spring-boot' }, { stop: { timeoutSeconds: 45 } }],
  [{ drainable: 9000 }, { port: 8080, activeWork: { field: 'active', action: { path: '/status', port: 9000 } } }],
])('fills in %j', (keys, expected) => expect(parseOne(keys)).toMatchObject(expected));

test('gives a batch that has a count no signal, and a stop only the timeout that the user wrote', () => {
  const batch = parseOne({ preset: 'batch', port: undefined, activeWork: { run: 'count' }, stop: { timeout: '1m' } });
  expect([batch.stopAdmission.action, batch.exitsWhenDrained, batch.activeWork.firstZero]).toEqual([
    undefined,
    undefined,
    true,
  ]);
  expect(batch.stop).toStrictEqual({ timeoutSeconds: 60 });
});

test('reserves the finishing steps of every service, and numbers the later ones', () => {
  const workload = parseOne({
    ...NONE,
    services: [
      { service: 'nginx', port: 80, stop: { timeout: '5s' } },
      { service: 'worker', preset: 'queue-worker', afterStop: { run: 'true' } },
    ],
    consul: {},
  });
  expect(workload).toMatchObject({ service: 'nginx', port: 80, deadlineSeconds: 1800, budget: { finishSeconds: 75 } });
  expect(
    planDrain(workload)
      .map(({ name }) => name)
      .slice(4)
      .join(' '),
  ).toBe('StopAdmission WaitForIdle Stop StopAdmission_2 WaitForIdle_2 Stop_2 AfterStop_2 LeaveConsul');
});

test.each([
  [{ port: undefined, services: [{ service: 'a', port: 1 }] }, 'service: is given beside services'],
  [{ ...NONE, services: [] }, 'services: is empty'],
  [{ ...NONE, services: [{ stop: { run: 'halt' } }] }, 'services.0.port: is missing, and needed by activeWork'],
  [{ port: [] }, 'port: is empty'],
  [{ port: [80, 'http'] }, 'port: is not a whole number from 1 to 65535 (found "http")'],
  [{ port: Array.from({ length: 33 }, (_, index) => index + 1) }, 'port: lists more than 32 ports'],
  [{ connections: { ignore: ['10.0.0.1 or dst *'] } }, 'connections.ignore.0: is not an IP address or range'],
  [{ connections: { ignore: '10.0.0.1' } }, 'connections.ignore: is not a list'],
  [{ connections: { silence: 60 } }, 'connections.silence: needs a unit'],
  [{ connections: {}, activeWork: { get: '/' } }, "connections: has no effect, since the app's own count"],
  [{ connections: {}, preset: 'stateful' }, 'connections: has no effect, since the preset stateful'],
  [
    { ...NONE, services: [{ service: 'a', stop: { timout: '1s' } }] },
    'services.0.stop.timout: is not a known key. Did',
  ],
  [{ activeWork: 'exits' }, 'activeWork: is neither exit nor a map'],
  [{ activeWork: { get: '/', interval: 5 } }, 'activeWork.interval: needs a unit'],
  [{ activeWork: { get: '/', user: 'app' } }, 'has user, but runs no command'],
  [{ stop: { run: 'halt', https: true } }, 'has https, but makes no request'],
  [{ stop: { post: '/', port: 1, socket: '/s' } }, 'has two addresses'],
  [{ container: 'web' }, 'is given as well as service'],
  [{ service: undefined, stop: { run: 'halt' }, exitsWhenDrained: true }, 'needed by the wait for its exit'],
  [{ activeWork: 'exit', stallLimit: '1m' }, 'has no count to watch'],
  [{ consul: true }, 'consul: is not a map'],
  [{ consul: { settle: '10m' } }, 'is too short for settle 10m'],
  [{ fluentBit: {}, deadline: '30s' }, 'has no time left for a proof'],
  [{ cloudWatchAgent: {} }, 'cloudWatchAgent.files: is missing'],
])('refuses %j with that one problem', (keys, expected) => {
  const { problems, message } = refusalOf(keys);
  expect(message).toContain(expected);
  expect(problems).toHaveLength(1);
});

test.each([{ consul: { token: 's3cret' } }, { stop: { post: '/', headerFiles: { Authorization: 's3cret' } } }])(
  'refuses a secret in place of its file, without repeating it (%#)',
  (keys) => expect(refusalOf(keys).message).not.toContain('s3cret'),
);
