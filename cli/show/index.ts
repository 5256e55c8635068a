import { fateOf, isDrain, type LifecycleRecord, volumeOf } from '../../lambdas/core/record';
import { spellSteering } from '../../lambdas/core/steering-rules';
import { connect, type AccountOptions } from '../account';
import { columns } from '../account/columns';
import { ourCommand } from '../account/command-line';
import { clockTime, headline, kindOf, lastCount, roughly, statusPhrase } from '../account/progress';
import { askOne } from '../live';
import { withAnswer } from '../live/answer';
import { coloursFor, formatDuration, printable, printJson } from '../output';
import { spellProofs } from '../proofs/recorded';
import { assertWritable, savePage } from '../report/file';
import { renderDrainPage } from '../report/drain-page';
import { holdersOf } from '../troubleshooting/node';
import { linksOf } from './links';
import { plot } from './plot';

const pairs = (fields: Record<string, string | undefined>) =>
  Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []));

function facts(record: LifecycleRecord) {
  const { plan, startedAt, deadlineAt, trigger, reason, activity, heartbeats, items } = record;
  const snapshots = isDrain(record) ? record.snapshots : undefined;
  return pairs({
    workload: `${plan.name}, defaultResult ${plan.defaultResult}`,
    started: `${clockTime(startedAt)}, by ${trigger}`,
    deadline: clockTime(deadlineAt),
    reason: activity ? `${reason}: ${activity}` : reason,
    proof: record.proofs && spellProofs(record.proofs),
    released: fateOf(record) === 'released' ? 'yes: the instance is terminated, whatever the outcome' : undefined,
    heartbeats: String(heartbeats),
    version: record.appVersion,
    items: items && `${items.completed} completed, ${items.cancelled} cancelled, ${items.unknown} unknown`,
    volume: volumeOf(record)?.id,
    snapshots: snapshots && Object.values(snapshots).join(', '),
    throttled: record.throttled?.join(', '),
  });
}

function timeline({ steps, problems, steering = [], startedAt }: LifecycleRecord) {
  const entries = [
    ...steps.map(({ name, status, startedAt: at, endedAt, detail = '' }) => ({
      at,
      cells: [name, status, endedAt === undefined ? '' : formatDuration(endedAt - at), detail],
    })),
    ...steering.map((one) => ({
      at: one.at,
      cells: [
        'Claim',
        'steered',
        '',
        `${spellSteering(one)}, by ${one.by ?? 'an unnamed caller'} in the execution ${one.execution}`,
      ],
    })),
    ...problems.map(({ step, message, lastAt, count }) => ({
      at: lastAt,
      cells: [step, 'problem', count > 1 ? `${count} times` : '', message],
    })),
  ];
  return entries.sort((a, b) => a.at - b.at).map(({ at, cells }) => [`+${formatDuration(at - startedAt)}`, ...cells]);
}

function activeWork(record: LifecycleRecord, now: number, unavailable?: string): string[] {
  const { status, command, samples, startedAt } = record;
  if (status !== 'open') return samples.length > 0 ? plot(samples, startedAt) : ['  None was reported.'];
  const isSlicing = command && !command.ended && command.sliceUntil > now;
  const next =
    isSlicing && unavailable ? ` The running command reports within ${roughly(command.sliceUntil - now)}.` : '';
  return [
    ...plot(samples, startedAt),
    `  Last count: ${lastCount(record, now)}.${next}`,
    ...(unavailable ? [`  A live count is not available. ${printable(unavailable)}`] : []),
  ];
}

const tablesOf = (record: LifecycleRecord) => ({
  Timeline: timeline(record),
  [record.status === 'open' ? 'What holds the node' : 'What held the node']: holdersOf(record).map(
    ({ filter, count, names }) => [filter, String(count), names],
  ),
});

export async function run(options: AccountOptions & { report?: string }, instanceId: string): Promise<boolean> {
  if (options.report !== undefined) assertWritable(options.report);
  const account = await connect(options);
  const earlier = await account.records.all(instanceId);
  const latest = earlier.pop();
  if (!latest)
    throw new Error(`${instanceId} has no record. To learn why: ${ourCommand(options, 'diagnose', instanceId)}`);
  // Whoever holds the task token can wake the execution.
  const stored = { ...latest, wakeUp: {} };
  const links = linksOf(account, stored);
  if (options.report !== undefined)
    savePage(options.report, renderDrainPage(stored, { Facts: facts(stored), ...tablesOf(stored) }, Date.now()));
  const live = await askOne(account, stored);
  const record = withAnswer(stored, live);
  if (options.json) {
    printJson({ record: stored, live: live ?? null, links, earlier });
    return true;
  }
  const now = Date.now();
  const { bold } = coloursFor(process.stdout);
  const section = (title: string, rows: string[][]) => (rows.length > 0 ? [`${bold(title)}\n${columns(rows)}`] : []);
  const sections = [
    `${bold(printable(headline(record, now)))}\n${columns(facts(record))}`,
    ...Object.entries(tablesOf(record)).flatMap(([title, rows]) => section(title, rows)),
    ...(kindOf(record) === 'drain'
      ? [[bold('Active work'), ...activeWork(record, now, live?.unavailable)].join('\n')]
      : []),
    ...section('Links', pairs(links)),
    ...section(
      'Earlier',
      earlier.map((one) => [clockTime(one.startedAt), `The ${kindOf(one)} ${statusPhrase(one, now)}.`]),
    ),
  ];
  process.stdout.write(`${sections.join('\n\n')}\n`);
  return true;
}
