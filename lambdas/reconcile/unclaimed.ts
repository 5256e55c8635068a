/**
 * In a mass drain, thousands of instances have an execution and no record yet. The sweep cannot tell them from one whose
 * event was lost, and asking Auto Scaling about each would starve the claims. So it waits to see which ones remain.
 */
import { hookSettings } from '../core/hook';
import { transitionsAt } from '../core/lifecycle';
import type { Context } from './context';
import type { Member } from './holding';

const SWEEP_MS = 60_000;
/** Claim takes seconds, or a minute or two for 10,000 instances. */
export const LONGEST_CLAIM_MS = 3 * 60_000;
/** With fewer claims than this under way, asking costs little. */
const MANY_CLAIMS = 50;

/** The sweep may see an instance a minute late and come back a minute late. Half of the hook's timeout is then left. */
function patienceMs({ state, attachment }: Member): number {
  const timeouts = transitionsAt(state).map((transition) => hookSettings(attachment.plan, transition).timeoutSeconds);
  return Math.min(LONGEST_CLAIM_MS, (Math.min(...timeouts) * 1000) / 4 - SWEEP_MS);
}

/** Those that this sweep leaves alone. `claimsBegan` has the start of each execution that owns no record. */
export function leftToClaims(
  context: Pick<Context, 'unclaimedSince'>,
  unclaimed: readonly (readonly [string, Member])[],
  claimsBegan: readonly number[],
  now: number,
): string[] {
  const seen = new Map(unclaimed.map(([instanceId]) => [instanceId, context.unclaimedSince.get(instanceId) ?? now]));
  context.unclaimedSince = seen;
  if (claimsBegan.filter((at) => now - at < LONGEST_CLAIM_MS).length < MANY_CLAIMS) return [];
  return unclaimed.filter(([id, member]) => now - seen.get(id)! < patienceMs(member)).map(([id]) => id);
}
