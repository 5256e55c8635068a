/** The instance, its agent and its app. */
import { DEAD_STATES } from '../../../lambdas/core/lifecycle';
import type { LifecycleRecord } from '../../../lambdas/core/record';
import { warnAt, workUntil } from '../../../lambdas/core/schedule';
import { platformOf } from '../../../lambdas/core/workload';
import { DRAIN_STEPS } from '../../../ssm-documents/steps';
import { awsCommand, ourCommand } from '../../account/command-line';
import { clockTime, kindOf, lastCount, roughly, waitingStepOf } from '../../account/progress';
import { holdersOf, trafficEndOf } from '../../troubleshooting/node';
import type { Evidence } from '../evidence';
import {
  activityLine,
  doctor,
  endedCleanly,
  onGroup,
  onInstance,
  problemLines,
  problemsOf,
  type Diagnosis,
} from './common';

const OUTPUT_LINES = 5;
const AGENT_LOGS = { linux: '/var/log/amazon/ssm', windows: '%ProgramData%\\Amazon\\SSM\\Logs' };
/** No step of the workload: the instance reports a reboot under this name. */
const REBOOT = 'Reboot';
const isWork = (step: string) => /^(WaitForIdle(_\d+)?|EmptyNode)$/.test(step);
const isStop = (step = '') => /^Stop(_\d+)?$/.test(step);

export const instanceVanished: Diagnosis = (evidence) => {
  const { record, instance } = evidence;
  if (!record) return undefined;
  const isDead = DEAD_STATES.includes(instance?.state ?? '');
  const died = record.outcome === 'gone' && record.cause?.code === 'instance-dead';
  if (!died && !(record.status === 'open' && !record.outcome && isDead)) return undefined;
  return {
    cause: 'The instance died, or was terminated without going through Auto Scaling, before its work was over.',
    evidence: [
      died ? `${record.cause?.step}: ${record.cause?.message}` : `EC2 says that it is ${instance?.state}`,
      activityLine(evidence),
    ],
    advice:
      'A lifecycle hook cannot delay a termination through EC2, a Spot interruption or a hardware failure. CloudTrail shows who called TerminateInstances.',
    next: onGroup(evidence, 'describe-scaling-activities'),
  };
};

export const instanceRebooted: Diagnosis = (evidence) => {
  const { record, options, instanceId } = evidence;
  const reboot = record?.steps.find(({ name }) => name === REBOOT);
  if (!reboot) return undefined;
  return {
    cause: 'The instance rebooted during its drain, which ended the work that it held.',
    evidence: [`The record dates the reboot at ${clockTime(reboot.startedAt)}`],
    advice: `Look for a patch run, a kernel panic or a call to RebootInstances at that time. On the instance, ${record?.plan.platform === 'windows' ? 'the System event log' : '`journalctl -b -1`'} shows how the last boot ended.`,
    next: awsCommand(options, 'ec2', 'get-console-output', '--instance-id', instanceId),
  };
};

export const agentOffline: Diagnosis = (evidence) => {
  const { record, agent, instanceId, options } = evidence;
  if (!record?.plan.onInstance || record.outcome === 'gone') return undefined;
  const isDown = record.status === 'open' && !record.outcome && !!agent && agent !== 'online';
  // An agent takes a while to register after a boot.
  const noted = problemLines(evidence, 'agent-offline', 'agent-unregistered', 'wrong-platform');
  if ((!isDown && noted.length === 0) || (record.mode === 'launch' && endedCleanly(evidence))) return undefined;
  const unseen = problemsOf(evidence, 'agent-unregistered').length > 0 || (isDown && agent === 'unregistered');
  const isMismatched = problemsOf(evidence, 'wrong-platform').length > 0;
  const needsWindows = record.plan.platform === 'windows';
  const why = isMismatched
    ? `it ${needsWindows ? 'does not run' : 'runs'} Windows`
    : unseen
      ? 'SSM has never seen its agent'
      : `its SSM agent ${isDown ? 'is' : 'was'} offline`;
  return {
    harmless: endedCleanly(evidence) || (!isDown && !record.outcome),
    cause: `SSM could not run commands on the instance: ${why}.`,
    evidence: [isDown && `SSM says that the agent is ${agent}`, ...noted],
    advice:
      "The instance needs a running SSM agent, a role with AmazonSSMManagedInstanceCore, a route to SSM, and the operating system that its workload's platform names. Without them, asg-drain can neither check the app nor stop it.",
    next: isDown
      ? awsCommand(options, 'ssm', 'describe-instance-information', '--filters', `Key=InstanceIds,Values=${instanceId}`)
      : doctor(evidence),
  };
};

export const commandStuck: Diagnosis = (evidence) => {
  const { record } = evidence;
  const noted = problemLines(evidence, 'command-silent');
  if (!record || noted.length === 0 || endedCleanly(evidence) || record.outcome === 'gone') return undefined;
  // A drain whose time ran out names its last problem in its cause, under another code.
  const isSilent = record.problems.at(-1)?.code === 'command-silent';
  if (!isSilent) return undefined;
  return {
    cause: 'SSM accepted the command, but the instance has not reported its end.',
    evidence: [...noted, ...stderrOf(evidence)],
    advice: `Look for a full disk or a hung SSM agent. The agent's log is in ${AGENT_LOGS[platformOf(record.plan)]}.`,
    next: commandOutput(evidence),
  };
};

const stderrOf = ({ command }: Evidence) => command?.stderr.slice(-OUTPUT_LINES).map((line) => `stderr: ${line}`) ?? [];

function commandOutput(evidence: Evidence): string {
  const { command, options } = evidence;
  return command
    ? awsCommand(options, 'ssm', 'list-command-invocations', '--command-id', command.id, '--details')
    : onInstance(evidence, 'show');
}

const LAUNCH_KEYS: Readonly<Record<string, string[]>> = {
  SetUp: ['launch.setUp'],
  WaitForReady: ['launch.ready', 'launch.deadline'],
  MountVolume: ['volume'],
  JoinConsul: ['consul'],
};

/** The keys that say what a step does and how long it may take. A later service's step has a number after its name. */
function keysOfStep(name: string): string[] {
  const kind = name.replace(/_\d+$/, '');
  if (kind === 'Prepare' || kind === 'Start') return ['service'];
  if (kind === 'WaitForIdle') return ['activeWork', 'port'];
  if (kind === 'Unmount') return ['volume'];
  const step = DRAIN_STEPS.find((one) => one.name === kind);
  if (!step) return LAUNCH_KEYS[kind] ?? [];
  return step.needs ? [step.needs] : Object.keys(step.timeouts);
}

export const stepFailed: Diagnosis = (evidence) => {
  const failed = evidence.record?.steps.filter(({ name, status }) => status === 'failed' && name !== REBOOT) ?? [];
  const [first] = failed;
  if (!first) return undefined;
  return {
    cause: `The step ${first.name} failed: ${first.detail ?? 'it gave no reason'}`,
    evidence: [
      ...failed.map(({ name, detail }) => `${name} failed${detail ? `: ${detail}` : ''}`),
      ...stderrOf(evidence),
    ],
    keys: keysOfStep(first.name),
    advice: `Fix the app, or the workload's settings for this step. ${evidence.record?.plan.platform === 'windows' ? '`asg-drain script` tries both on a test host' : '`asg-drain rehearse --app` tries both on your own computer'}.`,
    next: commandOutput(evidence),
  };
};

/** When the last count was first seen. */
function unchangedSince({ samples }: LifecycleRecord): number | undefined {
  const count = samples.at(-1)?.[1];
  return samples[samples.findLastIndex(([, other]) => other !== count) + 1]?.[0];
}

/** It waits only for its traffic to settle. */
const isEmptyNode = ({ plan, samples }: LifecycleRecord) =>
  !!plan.cluster && !plan.onInstance && samples.at(-1)?.[1] === 0;

/** Long work and blocked work look alike, so it counts as blocked after half its time with no change reported. */
const isBlocked = (record: LifecycleRecord, now: number) =>
  !isEmptyNode(record) &&
  (now >= warnAt(record) || now - (unchangedSince(record) ?? now) >= record.plan.budget.workSeconds * 500);

const waitingStep = ({ record }: Evidence) => record && waitingStepOf(record);

export const probeUnknown: Diagnosis = (evidence) => {
  const step = waitingStep(evidence);
  if (!step) return undefined;
  // Every drain passes through StopAdmission. It is stuck there only if a whole poll window has ended in it.
  const isRefused =
    step.name.startsWith('StopAdmission') && evidence.reportedSteps.some(({ name }) => name === step.name);
  if (!isRefused && !(isWork(step.name) && evidence.record?.samples.at(-1)?.[1] === null)) return undefined;
  return {
    cause: isWork(step.name)
      ? "The app's active work cannot be counted, so the drain keeps waiting."
      : 'The step that tells the app to stop taking work has not succeeded.',
    evidence: [`${step.name} waits${step.detail ? `: ${step.detail}` : ''}`, ...stderrOf(evidence)],
    keys: [isRefused ? 'stopAdmission' : 'activeWork', 'port'],
    advice: "Check that the workload's port, stopAdmission and activeWork match what the app really serves.",
    next: doctor(evidence),
  };
};

const holderLines = (record: LifecycleRecord) =>
  holdersOf(record).map(({ filter, count, names }) => `Held by ${filter} (${count}): ${names}`);

const APP_ADVICE =
  'Find out what keeps the work from ending, such as a lock or a stream. If the work just needs longer, raise deadline. `asg-drain extend` gives more time to a drain that is still waiting. For a peer that never hangs up, set connections.sessionLimit or connections.ignore.';
const NODE_ADVICE =
  "If the tasks or pods just need longer, raise deadline. If one never ends, such as a log agent, name it in stopLast or leave. If one cannot move, look at its disruption budget or its service's percentages, and at the cluster's spare capacity.";

export const appBlocked: Diagnosis = (evidence) => {
  const { record, now } = evidence;
  if (!record) return undefined;
  const expired = record.steps.find(({ name, status }) => isWork(name) && status === 'expired');
  const waiting = waitingStep(evidence);
  const step = expired ?? (waiting && isWork(waiting.name) && isBlocked(record, now) ? waiting : undefined);
  if (!step || record.samples.at(-1)?.[1] === null) return undefined;
  const isNode = step.name === 'EmptyNode';
  const subject = isNode ? "The node's work" : "The app's work";
  return {
    cause: expired
      ? `${subject} had not ended when its time was up.`
      : `${subject} has not ended, and its time is up in ${roughly(Math.max(0, workUntil(record) - now))}.`,
    evidence: [
      `${step.name} ${expired ? 'expired' : 'waits'}${step.detail ? `: ${step.detail}` : ''}`,
      ...holderLines(record),
      record.samples.length > 0 &&
        `Active work: ${lastCount(record, now)}, unchanged since ${clockTime(unchangedSince(record)!)}`,
    ],
    keys: isNode ? ['deadline', 'stopLast', 'leave'] : ['deadline', 'connections.sessionLimit', 'connections.ignore'],
    advice: isNode ? NODE_ADVICE : APP_ADVICE,
    next: onInstance(evidence, 'show'),
  };
};

function awaitedBy(step?: string): string {
  if (step === undefined) return 'the first report of its command, which runs on the instance';
  if (step === 'TakeTurn') return "one of the workload's maxConcurrent slots";
  if (isStop(step)) return 'the app to exit';
  return isWork(step) ? 'running work to end' : `the step ${step}`;
}

/** Within its time, a drain that waits is only slow. */
export const stillWaiting: Diagnosis = (evidence) => {
  const { record, command, now, options } = evidence;
  if (record?.status !== 'open' || record.outcome) return undefined;
  const step = waitingStep(evidence);
  const settleEnd = trafficEndOf(record);
  const isSettling = now < settleEnd;
  if ((!step && !command?.isRunning && !isSettling) || (step && isWork(step.name) && isBlocked(record, now)))
    return undefined;
  const what =
    isSettling && step?.name !== 'TakeTurn' ? `late traffic, until ${clockTime(settleEnd)}` : awaitedBy(step?.name);
  // A stop can go on after the time for work has ended.
  const endsBy = isStop(step?.name) || now > workUntil(record) ? record.deadlineAt : workUntil(record);
  return {
    harmless: true,
    cause: `The ${kindOf(record)} is waiting for ${what}.`,
    evidence: [
      step?.detail,
      ...holderLines(record),
      record.mode !== 'launch' && `Active work: ${lastCount(record, now)}`,
      `The wait ends by ${clockTime(endsBy)}`,
    ],
    keys: step?.name === 'TakeTurn' ? ['maxConcurrent'] : isSettling ? ['settle'] : [],
    advice: 'Nothing needs to be done: there is still time.',
    next: ourCommand(options, 'status', '--watch'),
  };
};
