/** Plays a case on one instance, and holds each report against what the case expects. */
import { formatParameters, formatVolume, type CommandParameters, parseReport } from '../../lambdas/core/protocol';
import type { Workload } from '../../lambdas/core/workload';
import { parseObservation } from '../../ssm-documents/observation';
import { renderDocument, renderLaunchDocument } from '../../ssm-documents/render';
import { INSTANCE_ID, scriptOf, VOLUME, workloadOf } from '../instance/harness';
import type { Case, Command, Expected } from './case';
import type { Subject } from './implementation';

/** The shell's clock moves in ticks of 10 ms, and is set back by one. */
const TICKS_MS = 20;

export async function play({ workload: written, acts }: Case, subject: Subject) {
  const workload = workloadOf({ ...written, platform: subject.platform });
  let checkStarted: (() => Promise<void>) | undefined;
  let isFirst = true;
  for (const act of acts) {
    if (act === 'finish work') {
      await subject.finishWork();
    } else if (act === 'crash') {
      await subject.crash();
    } else if (act === 'reboot') {
      await subject.machine.shutDown();
      await subject.machine.boot();
    } else if ('running' in act) {
      expect({ running: subject.running(), mounted: subject.isMounted() }).toEqual({ mounted: false, ...act });
    } else if ('observed' in act) {
      const { stdout } = await send(subject, workload, { mode: 'observe', fence: 0 });
      const { step, sample } = parseObservation(1, [stdout]);
      expect({ step: step?.name, count: sample?.[1] }).toEqual(act.observed);
    } else if ('start' in act) {
      const started = send(subject, workload, act.start);
      checkStarted = async () => check(await started, act);
      await subject.untilCounted();
    } else {
      const answer = await send(subject, workload, act.send);
      check(answer, act);
      if (isFirst && !checkStarted) checkClock(answer);
      await checkStarted?.();
      [isFirst, checkStarted] = [false, undefined];
    }
  }
}

async function send({ machine }: Subject, workload: Workload, { delayMs = 0, ...command }: Command) {
  const { mode = 'stop', settleUntil = 0, workUntil = 300_000, finishBy = 600_000, sliceUntil = 100_000 } = command;
  const document = (mode === 'launch' ? renderLaunchDocument : renderDocument)(workload);
  const arrivedAt = Date.now();
  const sentAt = arrivedAt - delayMs;
  const order: CommandParameters = {
    instanceId: INSTANCE_ID,
    drain: mode === 'launch' ? 2 : 1,
    fence: 1,
    ...command,
    mode,
    settleUntil: sentAt + settleUntil,
    workUntil: sentAt + workUntil,
    finishBy: sentAt + finishBy,
    sliceUntil: sentAt + sliceUntil,
  };
  const parameters = { orders: formatParameters([order]), sentAt: String(sentAt), volume: formatVolume(VOLUME) };
  const [{ name, inputs }] = document.mainSteps;
  const { stdout, exitCode } = await machine.runStep(
    { name, script: scriptOf(document, parameters), timeoutSeconds: inputs.timeoutSeconds },
    { documentName: name, parameters },
  );
  return { ...parseReport(order.drain, [stdout]), stdout, exitCode, sentAt, tookMs: Date.now() - arrivedAt };
}

type Answer = Awaited<ReturnType<typeof send>>;

function check({ steps, finished, stdout, exitCode, ...answer }: Answer, expected: Expected) {
  const { report, proofs = [], details = {}, begins } = expected;
  const lines = [...steps.map(({ name, status }) => `${name} ${status}`), ...(finished ? ['finished'] : [])];
  expect({ report: lines.join(', '), proofs: answer.proofs }).toEqual({ report, proofs });
  expect(answer.extension).toEqual(expected.extension);
  expect(exitCode).toBe(/failed|expired/.test(report) ? 1 : 0);
  for (const [name, detail] of Object.entries(details))
    expect(steps.find((step) => step.name === name).detail).toMatch(detail);
  if (begins !== undefined) expect(stdout.match(/(?<=^\d+ begin )\S+$/gm)?.join(', ') ?? '').toBe(begins);
}

/** The arrival of a drain's first command counts as the time at which it was sent. */
function checkClock({ steps, samples, boot, finished, sentAt, tookMs }: Answer) {
  expect(boot !== undefined).toBe(finished);
  const times = [
    ...(boot ? [boot.earliestAt + boot.uptimeMs] : []),
    ...steps.flatMap(({ startedAt, endedAt }) => [startedAt, endedAt ?? startedAt]),
    ...samples.map(([at]) => at),
  ];
  expect(times.filter((at) => at < sentAt - TICKS_MS || at > sentAt + tookMs + TICKS_MS)).toEqual([]);
}
