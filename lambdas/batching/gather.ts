/**
 * When many instances leave at once, a few invocations run the steps of all, so that their calls can be combined.
 * The others leave their task in the table and return; their executions sleep on their task tokens meanwhile.
 * A task that is lost here times out and is retried, and one that runs twice does no harm.
 */
import { sleep } from '../runtime';
import type { Batches } from '../store/batches';

const WINDOW_MS = 1000;
/** This many a window go ahead alone, without any wait. */
const ALONE = 2;
/** SendCommand and DescribeAutoScalingInstances take no more. */
const BATCH = 50;
/** For clocks that differ, and for writes that are under way when the window ends. */
const MARGIN_MS = 150;
/** Spreads the batches of one window over the lowest rate limit. */
const STAGGER_MS = 200;
/** The last batch must still end within the function's timeout. */
const LONGEST_STAGGER_MS = 18_000;

/** The tasks that this invocation is to run: its own, none, or a batch that includes its own. */
export async function gather<Own extends { step: string }>(batches: Batches, task: Own): Promise<Own[]> {
  const endsAt = (Math.floor(Date.now() / WINDOW_MS) + 1) * WINDOW_MS;
  const window = `${task.step} ${endsAt}`;
  const position = (await batches.arrive(window).catch(() => 0)) - ALONE;
  if (position < 0) return [task];

  const number = Math.floor(position / BATCH);
  const batch = `${window} ${number}`;
  const collectedAt = endsAt + MARGIN_MS + ((number * STAGGER_MS) % LONGEST_STAGGER_MS);
  if (position % BATCH > 0) {
    await batches.leave(batch, position, task);
    return Date.now() < collectedAt - MARGIN_MS / 2 ? [] : [task];
  }
  // While batches are full, a task that goes alone would use up a call that could serve fifty.
  if (number === 1) await batches.preset(`${task.step} ${endsAt + WINDOW_MS}`, ALONE).catch(() => false);
  await sleep(collectedAt - Date.now());
  return [task, ...(await batches.collect<Own>(batch))];
}
