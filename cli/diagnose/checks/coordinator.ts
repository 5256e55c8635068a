/** The coordinator's own permissions, functions and executions. */
import { isHeld, kindOf, roughly } from '../../account/progress';
import { awsCommand } from '../../account/command-line';
import { isRetained } from '../../../lambdas/core/lifecycle';
import type { Evidence } from '../evidence';
import { endedCleanly, failuresLike, onInstance, problemLine, problemLines, type Diagnosis } from './common';

const DENIED = /AccessDenied|Unauthorized/;
const THROTTLED = /Throttl|RequestLimitExceeded|ProvisionedThroughputExceeded|TooManyRequests/;
const CRASHED = /Runtime\.|Sandbox\.|Lambda\.(Unknown|Service|SdkClient)/;

/** Whether the drain has got past its faults so far. */
const isCarryingOn = (evidence: Evidence) =>
  endedCleanly(evidence) ||
  (!evidence.record?.cause && (evidence.owner ?? evidence.executions.at(-1))?.status === 'RUNNING');

export const permissionDenied: Diagnosis = (evidence) => {
  const noted = problemLines(evidence, 'denied');
  const lines = noted.length > 0 ? noted : failuresLike(evidence, /^PermissionDenied$/);
  if (lines.length === 0) return undefined;
  const calls = [...new Set(lines.flatMap((line) => /\b[a-z0-9-]+:[A-Z]\w+/.exec(line)?.[0] ?? []))].join(', ');
  const isOver = !!evidence.record && evidence.record.status !== 'open';
  return {
    harmless: endedCleanly(evidence),
    cause: `The coordinator ${isOver ? 'was' : 'is'} denied ${calls || 'a call'}.`,
    evidence: [...lines, !!evidence.owner?.redriveCount && 'The execution was redriven'],
    advice:
      'If somebody edited the role, undo that edit: a deploy with no change does not. Otherwise a service control policy or a permissions boundary denies the call.',
    next: onInstance(evidence, isOver ? 'show' : 'replay'),
  };
};

export const lambdaCrashed: Diagnosis = (evidence) => {
  const inHistory = failuresLike(evidence, CRASHED);
  const lines = inHistory.length > 0 ? inHistory : problemLines(evidence, 'function-failed');
  if (lines.length === 0) return undefined;
  return {
    harmless: isCarryingOn(evidence),
    cause: "The coordinator's Lambda function crashed, timed out or could not be run.",
    evidence: lines,
    advice: "The workflow retries the call. If this keeps happening, read the function's log.",
    next: onInstance(evidence, 'show'),
  };
};

export const throttled: Diagnosis = (evidence) => {
  const gaveUp = [...problemLines(evidence, 'throttled'), ...failuresLike(evidence, THROTTLED)];
  const calls = evidence.record?.throttled ?? [];
  if (gaveUp.length + calls.length === 0) return undefined;
  return {
    harmless: gaveUp.length === 0 || isCarryingOn(evidence),
    cause: "AWS throttled the coordinator's calls.",
    evidence: [calls.length > 0 && `Throttled at least once: ${calls.join(', ')}`, ...gaveUp],
    keys: ['maxConcurrent'],
    advice:
      "The coordinator retries throttled calls. The whole account shares AWS's rate limits, so if many instances drain at once, set the workload's maxConcurrent.",
    next: onInstance(evidence, 'show'),
  };
};

export const handlerError: Diagnosis = (evidence) => {
  const isOther = (line: string) => ![DENIED, THROTTLED, /InvalidInstanceId/].some((known) => known.test(line));
  const noted = problemLines(evidence, 'call-failed');
  const lines = noted.length > 0 ? noted : failuresLike(evidence, /^StepFailed$/).filter(isOther);
  if (lines.length === 0) return undefined;
  return {
    harmless: isCarryingOn(evidence),
    cause: 'One of the calls that the coordinator makes failed.',
    evidence: lines,
    advice: 'The coordinator retries the call for as long as there is time.',
    next: onInstance(evidence, 'show'),
  };
};

export const executionDead: Diagnosis = (evidence) => {
  const { record, owner } = evidence;
  if (record?.status !== 'open' || !owner || owner.status === 'RUNNING') return undefined;
  return {
    cause: "The instance's record is open, but its Step Functions execution is no longer running.",
    evidence: [`The execution ${owner.name} is ${owner.status}${owner.error ? `, with ${owner.error}` : ''}`],
    advice:
      'The reconciler starts a new execution for as long as the instance waits on its hook. Fix what stopped this one, then replay.',
    next: onInstance(evidence, 'replay'),
  };
};

export const kept: Diagnosis = (evidence) => {
  const { record, state, now } = evidence;
  const held = record && isHeld(record);
  if (!held && !isRetained(state)) return undefined;
  return {
    cause: held
      ? 'The instance is held with heartbeats: it should be retained, but its group would terminate it on ABANDON.'
      : 'The instance is retained, and stays until a person releases it.',
    evidence: [
      `It is ${state}`,
      record && `Its drain began ${roughly(now - record.startedAt)} ago, and its outcome is ${record.outcome}`,
    ],
    keys: ['defaultResult'],
    advice: 'Save what you need from the instance, then release it.',
    next: onInstance(evidence, 'release'),
  };
};

/** For an unclean end that no other check explains. */
export const unclean: Diagnosis = (evidence) => {
  const { record } = evidence;
  if (!record?.cause || record.outcome === 'skipped') return undefined;
  return {
    cause: `The ${kindOf(record)} ended as ${record.outcome} at ${record.cause.step}: ${record.cause.message}`,
    evidence: record.problems.map(problemLine),
    advice: 'No check knows the cause. Read the timeline, and follow its link to the logs.',
    next: onInstance(evidence, 'show'),
  };
};

export const unread: Diagnosis = ({ unread: errors, options }) =>
  errors.length === 0
    ? undefined
    : {
        cause: 'Some evidence could not be read, so a cause may have been missed.',
        evidence: errors,
        advice: 'The permissions that diagnose needs are in docs/reference/commands.md, in the asg-drain package.',
        next: awsCommand(options, 'sts', 'get-caller-identity'),
      };
