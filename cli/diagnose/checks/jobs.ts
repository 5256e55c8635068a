/** Why jobs ran twice. */
import { awsCommand } from '../../account/command-line';
import { roughly } from '../../account/progress';
import { onInstance, type Diagnosis } from './common';

export const workLeftBehind: Diagnosis = (evidence) => {
  const items = evidence.record?.items;
  if (!items || items.unknown + items.cancelled === 0) return undefined;
  return {
    harmless: items.unknown === 0,
    cause:
      items.unknown > 0
        ? 'The app could not say whether some jobs were done, so they may run twice.'
        : 'The app gave some jobs back, and another worker starts them again.',
    evidence: [`${items.completed} completed, ${items.cancelled} cancelled, ${items.unknown} unknown`],
    keys: ['deadline', 'checkpoint'],
    advice:
      "Check in the app's log what became of those jobs. For later drains, raise deadline, or give long jobs a checkpoint.",
    next: onInstance(evidence, 'show'),
  };
};

export const visibilityTooShort: Diagnosis = ({ record, queues, options }) => {
  const since = record?.steps.find(({ name }) => name === 'WaitForIdle')?.startedAt;
  const lastBusyAt = record?.samples.findLast(([, count]) => count)?.[0];
  if (since === undefined || lastBusyAt === undefined) return undefined;
  const short = queues.filter(({ visibilitySeconds }) => visibilitySeconds * 1000 < lastBusyAt - since);
  if (!short[0]) return undefined;
  return {
    cause: "A job outlasted its queue's visibility timeout, so it ran twice unless the worker extends the timeout.",
    evidence: [
      `Work went on for at least ${roughly(lastBusyAt - since)} after admission stopped`,
      ...short.map(({ url, visibilitySeconds }) => `${url} hides a message for ${roughly(visibilitySeconds * 1000)}`),
    ],
    advice:
      "Extend the visibility while a job runs, as asg-drain/drainable does, or raise the queue's visibility timeout above the longest job.",
    next: awsCommand(options, 'sqs', 'get-queue-attributes', '--queue-url', short[0].url, '--attribute-names', 'All'),
  };
};

export const deadLetters: Diagnosis = ({ queues, options }) => {
  const filled = queues.flatMap(({ deadLetters: queue }) => (queue?.count ? queue : []));
  if (!filled[0]) return undefined;
  return {
    cause: 'Jobs have been tried so often that they are in a dead-letter queue.',
    evidence: filled.map(({ url, count }) => `${url} holds about ${count}`),
    advice:
      'Each job that a drain cuts short or gives back counts towards maxReceiveCount. Read the messages before you redrive them.',
    next: awsCommand(options, 'sqs', 'receive-message', '--queue-url', filled[0].url, '--visibility-timeout', '0'),
  };
};
