/** Asks instances what holds their drains, with each drain's own document in the mode that only reads. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isError } from '../../lambdas/aws/errors';
import type { LifecycleRecord } from '../../lambdas/core/record';
import { asOf, workUntil } from '../../lambdas/core/schedule';
import { parseObservation } from '../../ssm-documents/observation';
import type { Account } from '../account';
import { plain } from '../account/errors';
import type { Answers } from './answer';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 1000;
/** An agent that gets the command later than this need not run it. */
const DELIVERY_MS = 30_000;

export const documentOf = ({ plan }: LifecycleRecord) => `${plan.document} ${plan.documentVersion}`;

function reasonFor(error: Error): string {
  if (isError(error, 'InvalidParameters'))
    return "This drain's SSM document is from an earlier release, which gives no live count. Drains that start after the next deploy will give one.";
  return plain(error).message;
}

/** The records share one document, and are at most 50. Each gets its answer in `answers` as soon as there is one. */
export async function askInstances(
  { commands }: Account,
  records: readonly LifecycleRecord[],
  until: number,
  answers: Answers,
): Promise<void> {
  const unanswered = () => records.filter(({ instanceId }) => !answers.has(instanceId));
  try {
    // SSM refuses a whole command for one instance that it cannot reach.
    const agents = await commands.agents(records.map(({ instanceId }) => instanceId));
    for (const { instanceId } of records) {
      if (!agents.some(({ InstanceId, PingStatus }) => InstanceId === instanceId && PingStatus === 'Online'))
        answers.set(instanceId, { unavailable: 'The SSM agent is not online.' });
    }
    const [first] = unanswered();
    if (!first) return;
    const end = Date.now() + DELIVERY_MS;
    const times = { settleUntil: 0, finishBy: end, sliceUntil: end };
    const commandId = await commands.sendReadOnly(
      first.plan,
      unanswered().map((record) => ({
        ...{ instanceId: record.instanceId, drain: record.startedAt, fence: 0, mode: 'observe' as const },
        // A probe tells the app how long the wait has left.
        workUntil: workUntil(asOf(record, Date.now())),
        ...times,
      })),
    );
    for (let pauseMs = FIRST_PAUSE_MS; unanswered().length > 0 && Date.now() < until; pauseMs *= 2) {
      await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS, until - Date.now()));
      const invocations = await commands.readAll(commandId);
      for (const { instanceId, startedAt } of unanswered()) {
        const outputs = invocations.find((one) => one.instanceId === instanceId)?.outputs ?? [];
        const observation = parseObservation(startedAt, outputs);
        if (observation) answers.set(instanceId, observation);
      }
    }
  } catch (error) {
    for (const { instanceId } of unanswered()) answers.set(instanceId, { unavailable: reasonFor(error as Error) });
  }
}
