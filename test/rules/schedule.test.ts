import * as schedule from '../../lambdas/core/schedule';
import { underSpot } from '../../lambdas/core/spot';
import { drain, launch, MINUTE, SECOND } from './records';

const QUEUED = { steps: { TakeTurn: 'waiting' } };

test.each([
  ['warnAt', 375],
  ['workUntil', 500],
  ['finishBy', 580],
  ['giveUpAt', 590],
  ['lastCallAt', 590],
  ['hookExpiresAt', 300],
])('time is reserved backwards from a deadline of 600 s: %s is at %d s', (name, seconds) =>
  expect(schedule[name](drain())).toBe(seconds * SECOND),
);

// prettier-ignore
test.each([
  ['half a timeout after the claim', {}, 150],
  ['half a timeout after the last one', { heartbeats: 1, lastHeartbeatAt: 160 * SECOND }, 310],
  ['never once maxHeartbeats are sent', { heartbeats: 3 }, Infinity],
  ['past maxHeartbeats while it is queued', { heartbeats: 3, ...QUEUED }, 150],
  ['past maxHeartbeats by those sent in the queue', { heartbeats: 3, queue: { heartbeats: 1 } }, 150],
  ['past maxHeartbeats once it has a verdict', { heartbeats: 3, outcome: 'failed' }, 150],
  ['when a refusal can be confirmed', { hookState: { is: 'doubted', confirmAt: 12 * SECOND } }, 12],
  ['half a timeout after a hook was last expected', { hookState: { is: 'expected', checkedAt: 20 * SECOND } }, 170],
  ['never once the action is over', { hookState: { is: 'over' } }, Infinity],
])('a heartbeat is due %s', (_, fields, seconds) => expect(schedule.heartbeatDueAt(drain(fields))).toBe(seconds * SECOND));

test.each([
  ['a drain that runs keeps its deadline', drain(), 20, 10],
  ['a queued drain has all its time ahead', drain(QUEUED), 20, 30],
  ['so has a launch that waits for a volume', launch({ steps: { AttachStorage: 'waiting' } }), 20, 30],
  ['Spot does not wait for a queue', drain({ ...QUEUED, reason: 'spot' }), 20, 10],
  ['no queue outlasts 98 timeouts of the hook', drain(QUEUED), 1000, 490],
])('the deadline: %s', (_, record, nowMinutes, deadlineMinutes) =>
  expect(schedule.asOf(record, nowMinutes * MINUTE).deadlineAt).toBe(deadlineMinutes * MINUTE),
);

test.each([
  [0, 1],
  [1, 4],
  [3, 12],
  [60, 15],
])('after %d minutes, an event is awaited for %d', (elapsed, window) =>
  expect(schedule.pollWindowMs(elapsed * MINUTE)).toBe(window * MINUTE),
);

test('the first command outlasts the settle time of an ALB and a minute of silence', () =>
  expect(schedule.parametersFor(drain(), 0).sliceUntil).toBe(90 * SECOND));

test.each([
  ['the time asked for', 10, 40, 30],
  ['the next heartbeat', 100, 400, 50],
  ['a retry of a heartbeat that is overdue', 170, 400, 10],
])('a wait ends at %s', (_, now, until, seconds) =>
  expect(schedule.waitSeconds(drain(), until * SECOND, now * SECOND)).toBe(seconds),
);

test.each([
  ['a reserved time that the hook outlasts stands', 10, 200, 200],
  ['one that is too late gives way to an earlier try', 10, 290, 140],
  ['in the last tenth of the timeout, heartbeats take over', 280, 400, 400],
])('a throttled decision: %s', (_, now, reservedAt, expected) =>
  expect(schedule.decisionAt(drain(), reservedAt * SECOND, now * SECOND, 0.5)).toBe(expected * SECOND),
);

test('a wait ends when the time for work does', () =>
  expect(schedule.waitSeconds(drain({ lastHeartbeatAt: 450 * SECOND }), 10 * MINUTE, 490 * SECOND)).toBe(10));

test.each([
  ['a warning at the start leaves 90 s', 0, 0, 90],
  ['a warning that comes late leaves 15 s', 0, 85, 100],
  ['an earlier deadline of its own stands', 550, 550, 600],
])('under Spot, %s', (_, warnedAt, now, deadline) =>
  expect(underSpot(drain(), warnedAt * SECOND, undefined, now * SECOND).deadlineAt).toBe(deadline * SECOND),
);

test('under Spot, half of the time goes to work', () =>
  expect(underSpot(drain(), 0, 0, 0).plan.budget).toMatchObject({ workSeconds: 43, finishSeconds: 43 }));
