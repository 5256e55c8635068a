import { InvalidArgumentError } from 'commander';
import { readConfigFile } from '../../infra/config-file';
import { commandsOf } from '../../lambdas/core/commands';
import { FAULTS } from '../../rehearsal/faults';
import { GAME_DAYS } from '../../rehearsal/game-days';
import type { GameDay } from '../../rehearsal/game-days/game-day';
import { ownApp } from '../../rehearsal/game-days/own-app';
import { confirm } from '../ask';
import { printable } from '../output';

export interface Choice {
  readonly config?: string;
  readonly workload?: string;
  readonly app?: string;
  readonly path?: string;
  readonly yes?: boolean;
}

/** The value that `name` stands for, in any letter case. */
export function pick<Value>(what: string, name: string, choices: Record<string, Value>): Value {
  const found = Object.entries(choices).find(([key]) => key.toLowerCase() === name.trim().toLowerCase());
  if (!found)
    throw new InvalidArgumentError(`There is no ${what} "${name}". Choose from: ${Object.keys(choices).join(', ')}.`);
  return found[1];
}

export function chooseFaults(names: readonly string[] = []): string[] {
  const known = Object.fromEntries(Object.keys(FAULTS).map((name) => [name, name]));
  return [...new Set(names.map((name) => pick('fault', name, known)))];
}

export async function chooseGameDay(name: string | undefined, choice: Choice): Promise<GameDay> {
  const gameDay = pick('game day', name ?? 'scale-in', GAME_DAYS);
  const { app, path = '/' } = choice;
  if (app === undefined) {
    const stray = (['config', 'workload', 'path'] as const).find((option) => choice[option] !== undefined);
    if (stray) throw new InvalidArgumentError(`--${stray} is for your own app. Add --app 'COMMAND', which starts it.`);
    return gameDay;
  }
  if (gameDay !== GAME_DAYS['scale-in'])
    throw new InvalidArgumentError(`${name} brings its own apps. Leave out either it or --app.`);
  if (!app.trim())
    throw new InvalidArgumentError("--app needs the command that starts your app, such as 'node server.js'.");
  if (!path.startsWith('/')) throw new InvalidArgumentError(`--path must start with a slash, as in /${path}.`);

  const { input, workloads } = readConfigFile(choice.config ?? 'asg-drain.yaml');
  const byName = Object.fromEntries(workloads.map((workload) => [workload.name, workload]));
  if (choice.workload === undefined && workloads.length > 1) {
    throw new InvalidArgumentError(`Name the app's workload with --workload: ${Object.keys(byName).join(', ')}.`);
  }
  const workload = pick('workload', choice.workload ?? workloads[0]!.name, byName);

  const commands = commandsOf(workload);
  if (commands.length > 0) {
    const lines = commands.flatMap((command) => command.trimEnd().split('\n')).map((line) => `  ${printable(line)}\n`);
    process.stderr.write(`The workload ${workload.name} runs these commands:\n${lines.join('')}`);
    if (!choice.yes) await confirm('Run them on this computer?');
  }
  return ownApp({
    workload,
    props: input.workloads[workload.name]!,
    command: app,
    path: path.replace(/[^!-~]/gu, encodeURIComponent),
  });
}
