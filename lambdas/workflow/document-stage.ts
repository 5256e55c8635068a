/** RunDrain and RunLaunch: the instance runs its document, one poll window at a time. */
import pRetry, { AbortError } from 'p-retry';
import { isPastHooks } from '../core/lifecycle';
import type { Plan } from '../core/plan';
import { parseReport } from '../core/protocol';
import { withReboot } from '../core/reboot';
import { isDrain, isStepOpen, stepOf, withReport } from '../core/record';
import { finishBy, giveUpAt, isCommandCurrent, parametersFor } from '../core/schedule';
import { withAnswers } from '../core/steering-rules';
import { failed, verdictOfFinished, verdictOfSilence } from '../core/verdict';
import type { Job } from './job';
import { type Answer, DONE, judged, STUCK } from './answer';
import type { Stage } from './stage';

/** A new instance can take over two minutes to register with SSM. */
const REGISTRATION_MS = 3 * 60_000;

/** `follows` names the stage before it, if the plan has one. */
const documentStage = (name: string, waitState: string, follows: (plan: Plan) => string | undefined): Stage => ({
  name,
  summary: "Read the instance's report",
  waitState,
  isWakeable: true,
  isBatched: true,
  isDue(record) {
    const earlier = follows(record.plan);
    return !record.outcome && !(earlier && isStepOpen(record, earlier));
  },
  start: sendCommand,
  run: readReport,
});

export const runDrain = documentStage('PollActiveWork', 'RunDrain', (plan) => plan.cluster && 'EmptyNode');
export const runLaunch = documentStage('PollReadiness', 'RunLaunch', (plan) => plan.volume && 'AttachStorage');

async function sendCommand(job: Job): Promise<void> {
  const { record, context } = job;
  const now = Date.now();
  if (record.command && isCommandCurrent(record, now)) {
    // Its wake-up may have come while no token was stored.
    const invocation = await context.commands.read(record.command.id, record.instanceId);
    if (invocation?.ended) await context.executions.wake(record.wakeUp.taskToken!, { commandId: record.command.id });
  } else if (now < finishBy(record)) {
    const parameters = parametersFor(record, now);
    const id = await context.commands.send(record.plan, parameters, isDrain(record) ? undefined : record.volume);
    job.log('Command sent', { commandId: id, sliceUntil: new Date(parameters.sliceUntil).toISOString() });
    const sent = { id, fence: parameters.fence, sliceUntil: parameters.sliceUntil };
    await job.save(({ command }) => (command?.id === id ? {} : { command: sent }));
  }
}

async function readReport(job: Job): Promise<Answer> {
  // Any command of this drain will do, since each reports all that has happened so far.
  const commandId = job.arrival.wake?.commandId ?? job.record.command?.id;
  const invocation = commandId ? await job.attempt(readInvocation(job, commandId)) : undefined;
  const { ended = false, outputs = [] } = invocation ?? {};
  const received = parseReport(job.record.startedAt, outputs);
  const report = withReboot(job.record, received, Date.now());
  if (report.steps.length > 0) job.log('Active work', { samples: report.samples, steps: report.steps });

  // An inspection by `doctor` uses the same document, and says nothing about the drain.
  if (ended && commandId !== job.record.command?.id && job.record.command && report.steps.length === 0) return DONE;

  // A command from before a finish or a Spot warning has left the app running. The next one stops it.
  const sparedApp = report.steps.some(({ name, status }) => /^Stop(_\d+)?$/.test(name) && status === 'skipped');
  if (sparedApp && job.record.mode === 'stop' && Date.now() < finishBy(job.record)) return DONE;

  const timedOut = job.arrival.error?.Error === 'States.Timeout';
  const { command, missedWakes = 0 } = job.record;
  await job.save((current) => {
    const record = {
      ...current,
      ...withReport(current, report),
      ...withAnswers(current, received),
      ...(invocation && command && command.id === commandId && { command: { ...command, ended } }),
      ...(timedOut && ended && !command?.ended && { missedWakes: missedWakes + 1 }),
    };
    return { ...record, ...(report.finished && verdictOfFinished(record)) };
  });
  if (report.finished) {
    job.log('Instance finished', { stop: stepOf(job.record, 'Stop') });
    return DONE;
  }

  // A poll window that ends while a step still waits is the normal course of a long drain.
  const isWaiting = report.steps.some(({ status }) => status === 'waiting');
  // So is the end of a command that a takeover has superseded, while the next one runs.
  const isSuperseded =
    !!job.arrival.wake?.commandId && (command?.id !== commandId || command?.fence !== job.record.fence);
  const progressed = ended && (received.finished || isWaiting || isSuperseded);
  const hopeless = progressed ? undefined : await explainSilence(job, invocation?.status);
  if (hopeless) return hopeless;
  if (Date.now() >= giveUpAt(job.record)) return judged(verdictOfSilence(job.record));
  job.warnIfLate();
  const stillRuns = (timedOut && !ended) || (!job.arrival.error && isCommandCurrent(job.record, Date.now()));
  return progressed || stillRuns ? DONE : STUCK;
}

/** The event that a command has ended can be ahead of SSM's reads. */
function readInvocation({ context, record, arrival }: Job, commandId: string) {
  const once = async () => {
    const invocation = await context.commands.read(commandId, record.instanceId).catch((error: Error) => {
      throw new AbortError(error);
    });
    if (arrival.wake?.commandId && !invocation?.ended)
      throw new Error('SSM announced the end of a command that it does not show');
    return invocation;
  };
  return pRetry(once, { retries: 4, minTimeout: 100 });
}

/** The agent skips a document for another system. No retry mends that, so a person is told at once. */
function reportWrongPlatform(job: Job, runsWindows: boolean) {
  const message = runsWindows
    ? 'the instance runs Windows, and its workload is for Linux: set platform: windows'
    : 'the instance does not run Windows, and its workload has platform: windows';
  job.note({ code: 'wrong-platform', message });
  job.count('StuckDrains');
  job.alert({ kind: 'wrong-platform', cause: message });
}

/** Notes why the instance has not reported. Answers only if waiting longer cannot help. */
async function explainSilence(job: Job, commandStatus?: string): Promise<Answer | undefined> {
  const { record } = job;
  const [{ instance, agent }, isPastOurHook] = await Promise.all([
    job.checkAlive(),
    job.attempt(job.context.groups.membership(record.instanceId).then((member) => isPastHooks(member?.state))),
  ]);
  if (instance && instance.windows !== (record.plan.platform === 'windows')) {
    reportWrongPlatform(job, instance.windows);
  } else if (agent === 'unregistered' && !record.command) {
    const message =
      'SSM has never seen the instance: it needs the SSM agent, a role that allows it, and a route to SSM';
    if (isDrain(record) && Date.now() >= Math.max(record.startedAt + REGISTRATION_MS, record.settleUntil ?? Infinity))
      return judged(failed('RunDrain', message, 'agent-unregistered'));
    job.note({ code: 'agent-unregistered', message });
  } else if (agent && agent !== 'online') {
    job.note({ code: 'agent-offline', message: 'the SSM agent is offline' });
  } else if (commandStatus !== undefined) {
    const message = `the command is ${commandStatus}, and has not reported the drain's end`;
    job.note({ code: 'command-silent', message });
  }
  // One read does not end a drain. It counts as the first refusal, and a heartbeat can confirm it at once.
  const isDoubted = isPastOurHook && record.hookState.is === 'open';
  await (isDoubted ? job.save(() => ({ hookState: { is: 'doubted', confirmAt: Date.now() } })) : job.saveProblems());
  return undefined;
}
