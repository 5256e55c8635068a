import { InvalidArgumentError } from 'commander';
import { simulate } from '../rehearsal/simulation/simulate';
import { formatDuration, printJson } from './output';

const MOST_SHOWN = 20;

function wholeNumber(option: string, text: string, least: number): number {
  const value = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN;
  if (value >= least && value <= 1e9) return value;
  throw new InvalidArgumentError(`--${option} takes a whole number from ${least} to 1000000000, not "${text}".`);
}

export async function run(options: { runs: string; seed: string; trace?: boolean; json?: boolean }): Promise<boolean> {
  const [runs, seed] = [wholeNumber('runs', options.runs, 1), wholeNumber('seed', options.seed, 0)];
  const startedAt = Date.now();
  if (options.trace) {
    const [{ runOnce }, { trace }] = await Promise.all([
      import('../rehearsal/simulation/run.js'),
      import('../rehearsal/simulation/trace.js'),
    ]);
    await runOnce(seed, (evidence) => process.stderr.write(`${trace(evidence).join('\n')}\n`));
  }
  const result = await simulate(runs, seed, (done) => {
    if (done % 1000 === 0) process.stderr.write(`${done} of ${runs} runs\n`);
  });
  const violations = result.violations.map((violation) => ({
    ...violation,
    repeat: `npm run simulate -- --runs 1 --seed ${violation.seed} --trace`,
  }));
  if (options.json) printJson({ ...result, violations });
  else {
    const outcomes = Object.entries(result.outcomes).map(([outcome, count]) => `${count} ${outcome}`);
    const lines = [
      ...violations.slice(0, MOST_SHOWN).map(({ promise, message, repeat }) => `${promise}: ${message.split('\n', 2).join('')}\n  ${repeat}`),
      `${runs} simulated runs from seed ${seed} in ${formatDuration(Date.now() - startedAt)}: ${violations.length} violations.`,
      `Drains: ${outcomes.sort().join(', ')}. Calls that met a fault: ${result.faults}.`,
    ];
    process.stdout.write(`${lines.join('\n')}\n`);
  }
  return violations.length === 0;
}
