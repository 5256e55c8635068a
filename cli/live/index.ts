/** What holds each open drain now. Asking changes nothing, and its calls and its time are bounded. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDrain, type LifecycleRecord } from '../../lambdas/core/record';
import type { Account } from '../account';
import type { Answer, Answers } from './answer';
import { askInstances, documentOf } from './instances';
import { isEmptying, readNodes } from './nodes';

/** As many as one SendCommand takes. */
const MOST_ASKED = 50;
const MOST_COMMANDS = 5;
/** Among many, the first answers age while the last is waited for. */
const WAIT_MS = { one: 10_000, many: 3000 };
/** For the read that is under way when the wait ends. */
const LAST_READ_MS = 1000;

const NOT_ASKED = 'Too many drains are open to get a live count from each. Pass --group or --workload, or use show.';

const isAtWork = (record: LifecycleRecord) =>
  isDrain(record) && record.status === 'open' && !record.outcome && (isEmptying(record) || !!record.plan.document);

/** Asks those that are nearest to their deadlines. A launch, and a drain that has its outcome, get no answer. */
export async function ask(account: Account, records: readonly LifecycleRecord[]): Promise<Answers> {
  const atWork = records.filter(isAtWork).sort((a, b) => a.deadlineAt - b.deadlineAt);
  if (atWork.length === 0) return new Map();
  const nearest = atWork.slice(0, MOST_ASKED);
  const nodes = nearest.filter(isEmptying);
  const instances = nearest.filter((record) => !isEmptying(record));
  const commands = [...new Set(instances.map(documentOf))]
    .slice(0, MOST_COMMANDS)
    .map((document) => instances.filter((record) => documentOf(record) === document));

  const waitMs = atWork.length === 1 ? WAIT_MS.one : WAIT_MS.many;
  const until = Date.now() + waitMs;
  const answers: Answers = new Map();
  const timer = new AbortController();
  await Promise.race([
    Promise.all([
      readNodes(account, nodes, until, answers),
      ...commands.map((alike) => askInstances(account, alike, until, answers)),
    ]),
    sleep(waitMs + LAST_READ_MS, undefined, { signal: timer.signal }),
  ]);
  timer.abort();

  const asked = new Set([...nodes, ...commands.flat()]);
  const lacking = (record: LifecycleRecord): Answer => ({
    unavailable: asked.has(record) ? `No answer came within ${waitMs / 1000} s.` : NOT_ASKED,
  });
  return new Map(atWork.map((record) => [record.instanceId, answers.get(record.instanceId) ?? lacking(record)]));
}

export const askOne = async (account: Account, record: LifecycleRecord) =>
  (await ask(account, [record])).get(record.instanceId);

const PAUSE_PER_DRAIN_MS = 1000;
const PAUSE_AFTER_FAILURE_MS = 30_000;

/** For a watch: asks one drain a second on average, and gives the earlier answers in between. */
export function pacedAsk(): typeof ask {
  let [answers, nextAt]: [Answers, number] = [new Map<string, Answer>(), 0];
  return async (account, records) => {
    if (Date.now() < nextAt) return answers;
    answers = await ask(account, records);
    // Commands would pile up before an agent that hangs, and hold up the drain's own.
    const hasFailed = [...answers.values()].some(({ unavailable }) => unavailable);
    const pauseMs = Math.min(answers.size, MOST_ASKED) * PAUSE_PER_DRAIN_MS;
    nextAt = Date.now() + Math.max(pauseMs, hasFailed ? PAUSE_AFTER_FAILURE_MS : 0);
    return answers;
  };
}
