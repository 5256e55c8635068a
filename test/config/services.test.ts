import { stepNames } from '../../ssm-documents/render';
import { parseOne, refusalOf } from './support';

const NONE = { service: undefined, port: undefined };
const TERM = { action: { kind: 'signal', signal: 'TERM' } };

test.each([
  [
    { preset: 'queue-worker', port: undefined },
    { stopAdmission: TERM, activeWork: { exit: true }, exitsWhenDrained: true },
  ],
  [
    { preset: 'queue-worker', port: undefined, activeWork: { run: 'count' } },
    { stopAdmission: TERM, exitsWhenDrained: true },
  ],
  [
    { preset: 'batch', activeWork: 'exit' },
    { deadlineSeconds: 43_200, stopAdmission: TERM },
  ],
  [
    { preset: 'batch', checkpoint: { timeout: '5m' } },
    { checkpoint: { timeoutSeconds: 300, action: { path: '/checkpoint' } } },
  ],
  [{ safeToStop: { run: 'in-sync' } }, { maxConcurrent: 1 }],
  [{ safeToStop: { run: 'in-sync' }, maxConcurrent: 2 }, { maxConcurrent: 2 }],
  [{ ...NONE, services: [{ service: 'a', port: 1, safeToStop: { get: '/' } }] }, { maxConcurrent: 1 }],
  [{ preset: 'spring-boot' }, { stop: { timeoutSeconds: 45 } }],
  [{ drainable: 9000 }, { port: 8080, activeWork: { field: 'active', action: { path: '/status', port: 9000 } } }],
])('fills in %j', (keys, expected) => expect(parseOne(keys)).toMatchObject(expected));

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
  expect(stepNames(workload).slice(4).join(' ')).toBe(
    'StopAdmission WaitForIdle Stop StopAdmission_2 WaitForIdle_2 Stop_2 AfterStop_2 LeaveConsul',
  );
});

test.each([
  [{ port: undefined, services: [{ service: 'a', port: 1 }] }, 'service: is given beside services'],
  [{ ...NONE, services: [] }, 'services: is empty'],
  [{ ...NONE, services: [{ service: 'a' }] }, 'services.0.port: is missing, and needed by activeWork'],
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
  [{ activeWork: 'exit', stallLimit: '1m' }, 'has no progress to watch'],
  [{ consul: true }, 'consul: is not a map'],
  [{ consul: { settle: '10m' } }, 'cannot hold settle 10m'],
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
