import Table from 'cli-table3';
import type { RehearsalResult } from '../../rehearsal/rehearse';
import { WAITING_STEPS } from '../../rehearsal/stage/narrate';
import type { DrainResult, LaunchResult, Losses } from '../../rehearsal/stage/result';
import { coloursFor, formatDuration, printable } from '../output';
import { spellProofs } from '../proofs/recorded';
import { whatWasReal } from './modelled';
import { wrap } from './wrap';

type Row = [label: string, of: (losses: Losses) => number | null | undefined, isLoss?: boolean];

export const NOT_MEASURED = 'not measured';

const ROWS: Row[] = [
  ['requests sent', ({ requests }) => requests.sent || null],
  ['requests failed', ({ requests }) => requests.failed, true],
  ['requests refused, then retried', ({ requests }) => requests.retried],
  ['longest wait, ms', ({ requests }) => requests.longestWaitMs],
  ['client runs', ({ client }) => client?.runs],
  ['client runs failed', ({ client }) => client?.failed, true],
  ['jobs done', ({ jobs }) => jobs.done],
  ['jobs lost', ({ jobs }) => jobs.lost, true],
  ['jobs run twice', ({ jobs }) => jobs.duplicated, true],
  ['jobs taken in the warm pool', ({ jobs }) => jobs.inWarmPool, true],
];

/** The rows that some side has measured. */
export function rowsFor(sides: readonly Losses[]): Row[] {
  return ROWS.filter(([, of]) => sides.some((side) => typeof of(side) === 'number'));
}

function lagsOf({ stopLagMs, releaseLagMs }: DrainResult): string[] {
  if (stopLagMs === null) return [];
  const release = releaseLagMs === null ? '' : `, ${formatDuration(releaseLagMs)} to the release`;
  return [`From idle: ${formatDuration(stopLagMs)} to the stop signal${release}.`];
}

const notesOnDrain = (drain: DrainResult) => [
  ...(drain.reason ? [`Reason: ${drain.reason}.`] : []),
  ...(drain.proofs?.length ? [`Proof: ${spellProofs(drain.proofs)}.`] : []),
  ...lagsOf(drain),
];

const notesOnLaunch = ({ volume }: LaunchResult) =>
  volume ? [`It owns ${volume.id}, with fencing number ${volume.fence}.`] : [];

function describe(record: DrainResult | LaunchResult, notes: string[], stream: NodeJS.WriteStream): string {
  const { instanceId, status, outcome, result, cause, problems, durationMs, awsCalls } = record;
  const decision = status === 'open' ? 'still waiting on its hook' : (result ?? 'no lifecycle action completed');
  const lines = [
    `${instanceId}: ${outcome ?? 'no outcome'}, ${decision}, after ${formatDuration(durationMs)} and ${awsCalls} AWS calls.`,
  ];
  if (cause) lines.push(`${cause.step}: ${printable(cause.message)}`);
  lines.push(...notes);
  for (const { step, message, count } of problems)
    lines.push(
      `${WAITING_STEPS.includes(step) ? 'Noted' : 'Problem'} in ${step}${count > 1 ? `, ${count} times` : ''}: ${printable(message)}`,
    );
  return lines.map((line, index) => wrap(stream, line, index === 0 ? '' : '  ')).join('\n');
}

function tabulate(result: RehearsalResult, stream: NodeJS.WriteStream): string[] {
  const sides = result.withoutCoordinator ? [result, result.withoutCoordinator] : [result];
  const colours = coloursFor(stream);
  const table = new Table({
    head: [result.simulated ? 'simulated' : '', 'with asg-drain', 'without'].slice(0, sides.length + 1),
    colAligns: ['left', 'right', 'right'],
    style: { head: [], border: [], compact: true },
  });
  for (const [label, of, isLoss] of rowsFor(sides)) {
    const spell = (count: number) => (isLoss ? colours[count ? 'red' : 'green'](count) : count);
    table.push([label, ...sides.map(of).map((count) => (typeof count === 'number' ? spell(count) : NOT_MEASURED))]);
  }
  return table.length > 0 ? [table.toString()] : [];
}

/** Only the user's own app, which has `unknowns`, can have work that the rehearsal does not see. */
function unmeasured({ requests, client, unknowns }: RehearsalResult): string[] {
  if (client || !unknowns) return [];
  const what = requests.sent > 0 ? 'Background jobs were not measured.' : 'Neither requests nor jobs were measured.';
  return [`${what} To check them, pass --client with a program that gives the app work and exits 0 if all was done.`];
}

function clientFailure({ client }: Losses, subject: string): string[] {
  if (!client?.firstFailure) return [];
  const { ending, output } = client.firstFailure;
  if (!output) return [`${subject} ${ending}, and wrote nothing.`];
  return [`${subject} ${ending}. It wrote:`, ...output.split('\n').map((line) => `  ${printable(line)}`)];
}

function unknownsOf({ unknowns = [] }: RehearsalResult, stream: NodeJS.WriteStream): string[] {
  if (unknowns.length === 0) return [];
  return [
    'A host may differ:',
    ...unknowns.map((unknown) => wrap(stream, printable(unknown), '  ')),
    wrap(stream, 'To drain the real app on a test host, use "asg-drain script". A cluster needs a staging node.', '  '),
  ];
}

const AFTER_CONTRADICTION =
  'If the app was stopped while it had that work, give the workload an activeWork that counts it, or a longer ' +
  'connections.silence.';

export function summarize(result: RehearsalResult, stream: NodeJS.WriteStream): string {
  const { contradiction, withoutCoordinator } = result;
  const errors = Object.entries(result.requests.errors).map(([error, count]) => `${count} × ${printable(error)}`);
  return [
    ...(contradiction ? [coloursFor(stream).red(wrap(stream, contradiction)), wrap(stream, AFTER_CONTRADICTION)] : []),
    ...tabulate(result, stream),
    ...unmeasured(result).map((line) => wrap(stream, line)),
    ...(errors.length > 0 ? [`Failed requests: ${errors.join(', ')}.`] : []),
    ...clientFailure(result, 'The client'),
    ...(withoutCoordinator ? clientFailure(withoutCoordinator, 'Without asg-drain, the client') : []),
    ...result.drains.map((drain) => describe(drain, notesOnDrain(drain), stream)),
    ...result.launches.map((launch) => describe(launch, notesOnLaunch(launch), stream)),
    ...unknownsOf(result, stream),
    whatWasReal(result.simulated),
  ].join('\n');
}
