import { setTimeout as sleep } from 'node:timers/promises';
import { isError } from '../../lambdas/aws/errors';
import { type Inspection, parseInspection } from '../../ssm-documents/inspection';
import type { Plan } from '../../lambdas/core/plan';
import type { Account } from '../account';
import { plain } from '../account/errors';

export const ANSWER_MS = 45_000;
const PAUSE_PER_INSTANCE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

export interface Inspected {
  readonly instanceId: string;
  readonly inspection?: Inspection;
  /** Why there is none. */
  readonly failure?: string;
  /** The command was accepted, and did not end in time. */
  readonly silent?: boolean;
}

type Commands = Account['commands'];
type Invocation = Awaited<ReturnType<Commands['readAll']>>[number];

/** Undefined while the instance may still answer. */
async function answerIn(commands: Commands, commandId: string, drain: number, listed: Invocation) {
  const { instanceId = '', ended, status, outputs } = listed;
  const inspection = parseInspection(drain, outputs);
  if (inspection) return { instanceId, inspection };
  if (!ended) return undefined;
  // The list cuts a long output short.
  const whole = parseInspection(drain, (await commands.read(commandId, instanceId))?.outputs ?? []);
  if (whole) return { instanceId, inspection: whole };
  return { instanceId, failure: `The command ${commandId} ended as ${status} without complete output.` };
}

/** Polls a command until each instance has printed a whole inspection under the number `drain`. */
export async function awaitInspections(
  commands: Commands,
  commandId: string,
  instanceIds: readonly string[],
  drain: number,
): Promise<Inspected[]> {
  const until = Date.now() + ANSWER_MS;
  const answers = new Map<string | undefined, Inspected>();
  let listed: Invocation[] = [];
  // The last of many instances answers later than a single one does.
  let pauseMs = PAUSE_PER_INSTANCE_MS * instanceIds.length;
  for (; Date.now() < until && answers.size < instanceIds.length; pauseMs *= 2) {
    await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS));
    listed = await commands.readAll(commandId);
    for (const invocation of listed.filter(({ instanceId }) => !answers.has(instanceId))) {
      const answer = await answerIn(commands, commandId, drain, invocation);
      if (answer) answers.set(answer.instanceId, answer);
    }
  }
  return instanceIds.map((instanceId) => {
    const status = listed.find((one) => one.instanceId === instanceId)?.status ?? 'not listed';
    const failure = `The command ${commandId} is still ${status} after ${ANSWER_MS / 1000} s.`;
    return answers.get(instanceId) ?? { instanceId, failure, silent: true };
  });
}

function failureOf(error: unknown): string {
  const isOld = isError(error, 'InvalidParameters');
  return isOld
    ? 'The deployed SSM document is from an earlier release, which cannot inspect an instance. Deploy this release of asg-drain.'
    : plain(error as Error).message;
}

/** Sends the workload's deployed drain document in the mode that changes nothing. `commands` combines the sending. */
export async function inspect(commands: Commands, plan: Plan, instanceIds: readonly string[]): Promise<Inspected[]> {
  const drain = Date.now();
  const until = drain + ANSWER_MS;
  const times = { settleUntil: drain, workUntil: until, finishBy: until, sliceUntil: until };
  const failed = (ids: readonly string[], error: unknown) =>
    ids.map((instanceId) => ({ instanceId, failure: failureOf(error) }));

  const refused: Inspected[] = [];
  const sent = new Map<string, string[]>();
  const send = async (instanceId: string) => {
    try {
      const commandId = await commands.send(plan, { instanceId, drain, fence: 0, mode: 'inspect', ...times });
      sent.set(commandId, [...(sent.get(commandId) ?? []), instanceId]);
    } catch (error) {
      refused.push(...failed([instanceId], error));
    }
  };
  await Promise.all(instanceIds.map(send));
  const answers = [...sent].map(([commandId, ids]) =>
    awaitInspections(commands, commandId, ids, drain).catch((error: unknown) => failed(ids, error)),
  );
  return [...(await Promise.all(answers)).flat(), ...refused];
}
