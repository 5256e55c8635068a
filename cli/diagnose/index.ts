import { InvalidArgumentError } from 'commander';
import { connect, type AccountOptions } from '../account';
import { headline } from '../account/progress';
import { coloursFor, printable, printJson } from '../output';
import { wrap } from '../rehearse/wrap';
import { findingsOf } from './checks';
import { gather } from './evidence';

export async function run(options: AccountOptions & { queue?: string[] }, instanceId: string): Promise<boolean> {
  const account = await connect(options);
  const evidence = await gather(account, instanceId, options.queue);
  const { record, state, group, now, live } = evidence;
  if (!record && !state)
    throw new InvalidArgumentError(
      `${instanceId} has no drain on record, and is in no Auto Scaling group of ${account.region}. Check the id, --region and --profile.`,
    );
  const summary = record
    ? headline(record, now)
    : `${instanceId} is ${state}${group ? ` in ${group.name}` : ''}, and has no drain.`;
  const findings = await findingsOf(evidence);
  const good = findings.every(({ harmless }) => harmless);
  if (options.json) {
    printJson({ instanceId, state: state ?? null, summary, live: live ?? null, good, findings });
    return good;
  }
  const { stdout } = process;
  const { bold, green } = coloursFor(stdout);
  const prose = (text: string, lead = '') => wrap(stdout, printable(text), lead);
  const told = findings.map(({ check, harmless, cause, evidence: lines, advice, keys, next }) =>
    [
      bold(prose(`${cause} [${check}]`, harmless ? 'Note:  ' : 'Cause: ')),
      ...lines.map((line) => prose(line, '       - ')),
      ...(advice ? [prose(advice, '       ')] : []),
      ...(keys.length > 0
        ? [prose(`${keys.join(', ')}, in the workload ${record?.plan.name ?? 'of its group'}`, 'Keys:  ')]
        : []),
      ...(next ? [`Next:  ${printable(next)}`] : []),
    ].join('\n'),
  );
  const allClear = findings.length > 0 ? 'Nothing is wrong now.' : 'Nothing is wrong.';
  const stale = live?.unavailable
    ? [prose(`The count of active work is the last one reported, not a live one. ${live.unavailable}`)]
    : [];
  stdout.write(`${[prose(summary), ...stale, ...(good ? [green(allClear)] : []), ...told].join('\n\n')}\n`);
  return good;
}
