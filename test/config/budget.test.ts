import fc from 'fast-check';
import { inspectWorkloads } from '../../config';
import { API, parseOne, refusalOf } from './support';

const seeded = { seed: 1, numRuns: 400 };
const spelt = (seconds?: number) => (seconds === undefined ? undefined : `${seconds}s`);
const maybe = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const deadlines = fc.oneof(fc.integer({ min: 20, max: 400 }), fc.integer({ min: 20, max: 47 * 3600 }));
const inspect = (keys: object) => inspectWorkloads({ workloads: { api: { ...API, ...keys } } });

test('the shortest deadline scales the default timeouts down', () => {
  expect(parseOne({ deadline: '20s' })).toMatchObject({
    budget: { workSeconds: 10, finishSeconds: 6, completeSeconds: 4 },
    stop: { timeoutSeconds: 6 },
    stopAdmission: { timeoutSeconds: 2 },
    heartbeatTimeoutSeconds: 300,
  });
});

test('a budget that cannot fit names its parts and a deadline that would', () => {
  expect(refusalOf({ deadline: '1m', settle: '30s', stop: { timeout: '45s' } }).message).toBe(
    'workloads.api.deadline: is too short for settle 30s + waiting for work 5s + stop 45s + completion 6s (found 1m). Raise deadline to 1m29s, or shorten settle or stop.timeout.',
  );
});

test('no deadline is offered where none would do', () => {
  expect(refusalOf({ stop: { timeout: '47h' } }).problems[0].fix).toBe('Shorten stop.timeout.');
});

test('defaults fit every deadline, and reserve at most a third of it for finishing', () => {
  fc.assert(
    fc.property(deadlines, (deadline) => {
      const { budget } = parseOne({ deadline: spelt(deadline), checkpoint: { run: 'a' }, flushLogs: { run: 'b' } });
      expect(budget.finishSeconds).toBeLessThanOrEqual(deadline / 3);
    }),
    seeded,
  );
});

test('a budget adds up and keeps what was written, or its fix works', () => {
  const step = maybe(
    fc.record({ run: fc.constant('true'), timeout: maybe(fc.integer({ min: 1, max: 200 })).map(spelt) }),
  );
  const steps = fc.record({ checkpoint: step, stop: step, flushLogs: step, stopAdmission: step });
  fc.assert(
    fc.property(deadlines, maybe(fc.nat(300)), steps, (deadline, settle, written) => {
      const keys = { ...written, deadline: spelt(deadline), settle: spelt(settle) };
      const [problem] = inspect(keys).problems;
      const workload = parseOne(problem ? { ...keys, deadline: /deadline to (\w+)/.exec(problem.fix)![1] } : keys);
      const { workSeconds, finishSeconds, completeSeconds } = workload.budget;
      const finish = [workload.checkpoint, workload.stop, workload.flushLogs];

      expect(workSeconds + finishSeconds + completeSeconds).toBe(workload.deadlineSeconds);
      expect(finishSeconds).toBe(finish.reduce((total, each) => total + (each?.timeoutSeconds ?? 0), 0));
      expect(workSeconds).toBeGreaterThanOrEqual((settle ?? 0) + 5);
      for (const [name, each] of Object.entries(written)) {
        if (each)
          expect(spelt(workload[name].timeoutSeconds)).toEqual(each.timeout ?? expect.stringMatching(/^[1-9]\d*s$/));
      }
    }),
    seeded,
  );
});

test('heartbeats are accepted exactly when the last one outlasts the deadline, and the fix is the least that does', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 30, max: 1700 }),
      fc.integer({ min: 1, max: 98 }),
      fc.nat(10),
      fc.nat(200),
      (timeout, multiple, less, count) => {
        const deadline = timeout * multiple - less;
        const keys = { deadline: spelt(deadline), heartbeatTimeout: spelt(timeout) };
        let needed = 0;
        for (let expiry = timeout; expiry < deadline; expiry += timeout / 2) needed++;

        const fixes = inspect({ ...keys, maxHeartbeats: count }).problems.map(({ fix }) => fix);
        expect(fixes).toEqual(count >= needed ? [] : [`Raise it to ${needed}, or remove it.`]);
        expect(parseOne(keys).maxHeartbeats).toBeGreaterThanOrEqual(needed);
      },
    ),
    seeded,
  );
});

test("a deadline near Auto Scaling's limit of 100 heartbeat timeouts is refused", () => {
  expect(parseOne({ deadline: '49m', heartbeatTimeout: '30s' }).maxHeartbeats).toBe(196);
  expect(refusalOf({ deadline: '49m1s', heartbeatTimeout: '30s' }).problems[0].fix).toBe(
    'Raise it to 31s, or lower deadline to 49m.',
  );
});
