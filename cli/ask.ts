import { createInterface } from 'node:readline/promises';
import { InvalidArgumentError } from 'commander';

/** Returns only on a yes. Without a terminal there is nobody to ask, and silence is no. */
export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw new InvalidArgumentError(`${question} There is no terminal to ask on: pass --yes.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  try {
    const answer = await terminal.question(`${question} [y/N] `);
    if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was done.');
  } finally {
    terminal.close();
  }
}
