/** The proofs of idle that a record names, in words. */
import type { Proof } from '../../lambdas/core/protocol';

const MEANINGS: Record<Proof, string> = {
  count: "the app's own count was 0",
  'first-zero': "the app's own count was 0, but nothing kept it from taking new work before its stop",
  connections: 'no connection or UDP port held work',
  'short-silence': 'when the time for work ended, the only open connections had been silent for the whole wait',
  'session-limit': 'only sessions were left at connections.sessionLimit',
  unobserved: 'traffic on a UDP port or unix socket could not be observed, so the drain waited a fixed time',
  exit: "the app's clean exit shows that its work ended",
  'clean-stop': "nothing was counted, so requests in flight were left to the app's stop",
};

/** One for each service, in the workload's order. */
export const spellProofs = (proofs: readonly Proof[]) =>
  proofs.map((proof) => `${proof} (${MEANINGS[proof]})`).join(', then ');
