import { Combiner } from '../../lambdas/batching/combiner';
import { sharedReads } from '../../lambdas/batching/shared-reads';
import { withVirtualClock } from '../../rehearsal/clock';
import { SECOND } from './records';

test.each([
  ['an answer from after the hook opened is taken', 30, 20, 'left'],
  ['one from before is not', 30, 31, 'own'],
  ["nor one from the second of the hook's event", 30, 29, 'own'],
  ['nor one that is over a minute old', 300, 61, 'own'],
  ['a drain that was not held up reads for itself', 4, 1, 'own'],
])('shared reads: %s', (_, hookAge, answerAge, expected) =>
  withVirtualClock(async () => {
    const batches: any = { findAnswer: async () => ({ askedAt: Date.now() - answerAge * SECOND, reply: 'left' }) };
    const shared = sharedReads(batches, new Combiner(), Date.now() - hookAge * SECOND);
    expect(await shared('key', async () => 'own')).toBe(expected);
  }),
);

test('a shared read does without the table', () =>
  withVirtualClock(async () => {
    const down = () => Promise.reject(new Error('down'));
    const combiner = Object.assign(new Combiner(), { isBatching: true });
    const shared = sharedReads({ findAnswer: down, leaveAnswer: down } as any, combiner, Date.now() - 30 * SECOND);
    expect(await shared('key', async () => 'own')).toBe('own');
  }));

test.each([
  ['outlasts a short throttle', 2, 3, 'fulfilled'],
  ['gives up on a long one', 2, 8, 'rejected'],
  ['is not made again for one drain', 1, 3, 'rejected'],
])('a combined call %s', (_, drains, throttledSeconds, status) =>
  withVirtualClock(async ({ elapsedMs }) => {
    const combiner = Object.assign(new Combiner(), { isBatching: true, retriesUntil: Date.now() + 5 * SECOND });
    const call = async () => {
      if (elapsedMs() < throttledSeconds * SECOND) throw Object.assign(new Error(), { name: 'Throttling' });
    };
    const results = await Promise.allSettled(Array.from({ length: drains }, () => combiner.shared('key', call)));
    expect(results.map((result) => result.status)).toEqual(Array(drains).fill(status));
  }),
);
