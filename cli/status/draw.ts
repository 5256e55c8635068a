import type { AccountOptions } from '../account';
import { columns } from '../account/columns';
import { ourCommand } from '../account/command-line';
import { clockTime, roughly } from '../account/progress';
import { coloursFor, formatDuration, printable } from '../output';
import { some } from '../troubleshooting/check';
import type { Status } from './read';

const { bold } = coloursFor(process.stdout);

const BRIEF_LENGTH = 60;
const brief = (text: string) => (text.length > BRIEF_LENGTH ? `${text.slice(0, BRIEF_LENGTH - 1)}…` : text);

const section = (title: string, head: string[], rows: string[][]) =>
  rows.length > 0 ? [`${bold(title)}\n${columns([head, ...rows])}`] : [];

const underWay = (title: string, rows: Status['draining']) =>
  section(
    title,
    ['INSTANCE', 'GROUP', 'STEP', 'ACTIVE WORK', 'TIME LEFT', 'LAST PROBLEM'],
    rows.map((row) => [
      row.instanceId,
      row.group,
      row.step,
      row.activeWorkText,
      roughly(row.leftMs),
      brief(row.problem ?? '-'),
    ]),
  );

/** Below the table, since a detail that names peers is too long for a column. */
const waits = (rows: Status['draining']) =>
  section(
    'Waiting for',
    ['INSTANCE', 'DETAIL'],
    rows.flatMap(({ instanceId, waitingFor, holders }) => [
      ...(waitingFor ? [[instanceId, waitingFor]] : []),
      ...holders.map(({ filter, count, names }) => [instanceId, `${filter} (${count}): ${names}`]),
    ]),
  );

/** One line for each reason, since a missing permission is the same for all. */
const notLive = (rows: Status['draining']) =>
  [...new Set(rows.flatMap(({ liveUnavailable }) => liveUnavailable ?? []))].map((reason) => {
    const ids = rows.filter((row) => row.liveUnavailable === reason).map(({ instanceId }) => instanceId);
    return printable(`No live count for ${some(ids)}, so the last reported one is shown. ${reason}`);
  });

const kept = (title: string, rows: Status['retained'], now: number) =>
  section(
    title,
    ['INSTANCE', 'GROUP', 'SINCE', 'OUTCOME', 'CAUSE'],
    rows.map(({ instanceId, group, startedAt, outcome = '', cause }) => [
      ...[instanceId, group, `${roughly(now - startedAt)} ago`, outcome],
      brief(cause ? `${cause.step}: ${cause.message}` : '-'),
    ]),
  );

function recent(noun: string, { count, outcomes, meanMs, p95Ms, latest }: Status['drains'], now: number) {
  const tally = Object.entries(outcomes).map(([outcome, times]) => `${times} ${printable(outcome)}`);
  return section(
    `Recent ${noun} (${count}): ${tally.join(', ')}; mean ${formatDuration(meanMs ?? 0)}, p95 ${formatDuration(p95Ms ?? 0)}`,
    ['INSTANCE', 'GROUP', 'ENDED', 'TOOK', 'OUTCOME', 'RESULT'],
    latest.map(({ instanceId, group, endedAt, durationMs, outcome = '', result }) => [
      ...[instanceId, group, `${roughly(now - endedAt)} ago`],
      ...[formatDuration(durationMs), outcome, result ?? '-'],
    ]),
  );
}

export function draw(status: Status, options: AccountOptions): string {
  const { accountId, region, stack, now, draining, launching, held, retained, withoutDrain } = status;
  const [first] = [...held, ...retained, ...draining, ...withoutDrain, ...launching];
  return [
    printable(`Account ${accountId}, Region ${region}, stack ${stack}, at ${clockTime(now)}`),
    ...(draining.length > 0 ? underWay('Draining', draining) : ['Nothing is draining.']),
    ...waits(draining),
    ...notLive(draining),
    ...kept('Held', held, now),
    ...kept('Retained', retained, now),
    ...section(
      'In transit, without an open record',
      ['INSTANCE', 'GROUP', 'STATE'],
      withoutDrain.map(({ instanceId, group, state }) => [instanceId, group, state]),
    ),
    ...underWay('Launching', launching),
    ...waits(launching),
    ...recent('drains', status.drains, now),
    ...recent('launches', status.launches, now),
    ...(first ? [printable(`To learn why: ${ourCommand(options, 'diagnose', first.instanceId)}`)] : []),
  ].join('\n\n');
}
