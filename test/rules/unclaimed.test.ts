import { leftToClaims } from '../../lambdas/reconcile/unclaimed';
import { drain, MINUTE } from './records';

const waiting = (state, plan): any => [['i-1', { state, attachment: { plan: drain({ plan }).plan } }]];

/** How many sweeps in a row leave the instance alone, while that many claims of that age are under way at each. */
function sweepsThatWait(unclaimed, claims, ageMs = 0) {
  const context = { unclaimedSince: new Map() };
  const waitsAt = (now) => leftToClaims(context, unclaimed, Array(claims).fill(now - ageMs), now).length > 0;
  return Array.from({ length: 10 }, (_, minute) => waitsAt(minute * MINUTE)).indexOf(false);
}

test.each([
  ['few claims', 3600, 49, 0, 0],
  ['many claims, however long they keep coming', 3600, 50, 0, 3],
  ['many claims that are stuck', 3600, 50, 3 * MINUTE, 0],
  ['many claims and a hook of 5 minutes', 300, 50, 0, 1],
  ['many claims and a hook of 4 minutes', 240, 50, 0, 0],
])('the sweep and an instance with no record, among %s', (_, heartbeatTimeoutSeconds, claims, ageMs, sweeps) =>
  expect(sweepsThatWait(waiting('Terminating:Wait', { heartbeatTimeoutSeconds }), claims, ageMs)).toBe(sweeps),
);

test("a launch is judged by its own hook's timeout", () => {
  const plan = { heartbeatTimeoutSeconds: 3600, launch: { heartbeatTimeoutSeconds: 60 } };
  expect(sweepsThatWait(waiting('Pending:Wait', plan), 50)).toBe(0);
});
