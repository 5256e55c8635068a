/** Events that were lost or repeated. */
import { transitionsAt } from '../../../lambdas/core/lifecycle';
import { ourCommand } from '../../account/command-line';
import { roughly } from '../../account/progress';
import { activityLine, LAG_MS, onInstance, type Diagnosis } from './common';
import { otherHooks } from './hooks';

const RULE_ADVICE =
  "If it happens again, check that the stack's EventBridge rules are enabled, and look in the stack's dead-letter queue.";

export const eventLost: Diagnosis = (evidence) => {
  const { record, executions, sawEveryExecution, state, group, hook } = evidence;
  const transitions = record ? [record.mode === 'launch' ? 'launch' : 'terminate'] : transitionsAt(state);
  // The sweep can also win the race with an event that does come.
  if (executions.some(({ transition = '' }) => transitions.includes(transition))) return undefined;
  const searched = sawEveryExecution
    ? 'No execution was started by its event'
    : 'Of the executions that were read, none was started by its event';
  if (record) {
    if (record.trigger !== 'sweep' && record.trigger !== 'manual') return undefined;
    return {
      harmless: true,
      cause: `The hook's event never arrived, so ${record.trigger === 'sweep' ? 'the reconciler' : 'a person'} started the work.`,
      evidence: [`The record's trigger is ${record.trigger}`, searched],
      advice: `A lost event delays the start by up to a minute. ${RULE_ADVICE}`,
      next: onInstance(evidence, 'show'),
    };
  }
  const ours = state === 'Pending:Wait' ? `${hook}-launch` : hook;
  if (transitions.length === 0 || !group?.hooks.some(({ name }) => name === ours)) return undefined;
  const others = otherHooks(evidence).map(({ name }) => name);
  return {
    cause: "The instance is waiting on a lifecycle hook, but the hook's event has not arrived.",
    evidence: [
      `It is ${state}, and has no record`,
      searched,
      activityLine(evidence),
      others.length > 0 && `It may also be waiting on ${others.join(', ')}`,
    ],
    advice: `The reconciler starts an execution within a minute. To start one now, replay. ${RULE_ADVICE}`,
    next: onInstance(evidence, 'replay'),
  };
};

export const commandEventLost: Diagnosis = (evidence) => {
  const { record, command, owner, now, options } = evidence;
  const isAsleep =
    record?.status === 'open' && !record.outcome && !record.command?.ended && owner?.status === 'RUNNING';
  const isUnheard = isAsleep && command?.ended && now - command.lastActiveAt > LAG_MS;
  if (!isUnheard && !record?.missedWakes) return undefined;
  return {
    harmless: !isUnheard,
    cause: `The SSM command has ended, but its status event ${isUnheard ? 'has not arrived, so the execution is still waiting for it' : 'never arrived, so the execution waited until its timeout'}.`,
    evidence: [
      isUnheard && `SSM says that ${command.id} ended ${roughly(now - command.lastActiveAt)} ago, as ${command.status}`,
      !!record.missedWakes && `Commands whose end was found only by a timeout: ${record.missedWakes}`,
    ],
    advice: `The execution wakes by itself within 15 minutes, so a lost event only costs time. ${RULE_ADVICE}`,
    next: isUnheard ? onInstance(evidence, 'replay') : ourCommand(options, 'status'),
  };
};

export const eventRepeated: Diagnosis = (evidence) => {
  const { executions } = evidence;
  const twins = executions.filter(
    (one) => one.token && executions.some((other) => other !== one && other.token === one.token),
  );
  if (twins.length === 0) return undefined;
  return {
    harmless: true,
    cause: "The hook's event arrived more than once, or was replayed by hand.",
    evidence: twins.map(({ name, status }) => `The execution ${name} is ${status}, with the same lifecycle token`),
    advice: 'Nothing needs to be done: one execution does the work, and the others end in the state Ignored.',
    next: onInstance(evidence, 'show'),
  };
};
