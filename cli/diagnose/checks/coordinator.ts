/** The coordinator's own permissions, functions and executions. */
import { isHeld, roughly } from '../../account/progress';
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
      'Deploy the stack again if its role was edited. Otherwise a service control policy or a permissions boundary denies the call.',
    next: onInstance(evidence, isOver ? 'show' : 'replay'),
  };
};

export const lambdaCrashed: Diagnosis = (evidence) => {
  const inHistory = failuresLike(evidence, CRASHED);
  const lines = inHistory.length > 0 ? inHistory : problemLines(evidence, 'function-failed');
  if (lines.length === 0) return undefined;
  return {
    harmless: isCarryingOn(evidence),
    cause: "A step's Lambda function crashed, timed out or could not be run.",
    evidence: lines,
    advice: "The workflow tries such a step again. If it keeps happening, read the function's log.",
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
      "They are retried. The limits are shared by the whole account; in a mass drain, the workload's maxConcurrent eases them.",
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
    cause: 'A step of the coordinator met an error.',
    evidence: lines,
    advice: 'The step is tried again for as long as there is time.',
    next: onInstance(evidence, 'show'),
  };
};

export const executionDead: Diagnosis = (evidence) => {
  const { record, owner } = evidence;
  if (record?.status !== 'open' || !owner || owner.status === 'RUNNING') return undefined;
  return {
    cause: 'No execution is at work on the instance.',
    evidence: [`Its owner ${owner.name} is ${owner.status}${owner.error ? `, with ${owner.error}` : ''}`],
    advice: 'The reconciler restarts it for as long as its hook waits. Mend the cause, then replay.',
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
    advice: 'Save what you need from it first.',
    next: onInstance(evidence, 'release'),
  };
};

/** For an unclean end that no other check explains. */
export const unclean: Diagnosis = (evidence) => {
  const { record } = evidence;
  if (!record?.cause || record.outcome === 'skipped') return undefined;
  return {
    cause: `It ended as ${record.outcome} at ${record.cause.step}: ${record.cause.message}`,
    evidence: record.problems.map(problemLine),
    advice: 'Its timeline and logs tell more.',
    next: onInstance(evidence, 'show'),
  };
};

export const unread: Diagnosis = ({ unread: errors, options }) =>
  errors.length === 0
    ? undefined
    : {
        cause: 'Some evidence could not be read, so a cause may have been missed.',
        evidence: errors,
        advice: 'docs/reference/commands.md lists the permissions that diagnose needs.',
        next: awsCommand(options, 'sts', 'get-caller-identity'),
      };
