/**
 * The batches of a mass drain all need the same facts about their group and its load balancers. Reading those for each
 * batch would use up the rate limit that releases the instances, so a batch leaves its answers in the table.
 */
import type { Batches } from '../store/batches';
import type { Combiner } from './combiner';

/** Gives the answer of `read`, or one that a batch got under the same key. The answer must survive JSON. */
export type SharedRead = <Reply>(key: string, read: () => Promise<Reply>) => Promise<Reply>;

export const readAlone: SharedRead = (_key, read) => read();

/** An event gives its time in whole seconds, and the clocks of two functions can differ. */
const MARGIN_MS = 1500;
/** A drain that gets here sooner has not been held up, and is spared the calls to the table. */
const HELD_UP_MS = 5000;
const OLDEST_MS = 60_000;

/** Takes only an answer that was asked for after `since`, which is as new as a drain without delay would have got. */
export function sharedReads(batches: Batches, combiner: Combiner, since: number): SharedRead {
  if (Date.now() < since + HELD_UP_MS) return readAlone;
  return async <Reply>(key: string, read: () => Promise<Reply>) => {
    const left = await combiner.shared(`find ${key}`, () => batches.findAnswer<Reply>(key)).catch(() => undefined);
    if (left && left.askedAt >= Math.max(since + MARGIN_MS, Date.now() - OLDEST_MS)) return left.reply;

    const answer = { askedAt: Date.now(), reply: await read() };
    if (combiner.isBatching)
      await combiner.shared(`leave ${key}`, () => batches.leaveAnswer(key, answer)).catch(() => false);
    return answer.reply;
  };
}
