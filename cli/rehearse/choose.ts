import { readFileSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { readConfigFile } from '../../infra/config-file';
import { commandsOf } from '../../config/commands';
import { clusterKind } from '../../config/cluster';
import { FAULTS } from '../../rehearsal/faults';
import { GAME_DAYS, type Offer } from '../../rehearsal/game-days';
import type { GameDay } from '../../rehearsal/game-days/game-day';
import { ownApp } from '../../rehearsal/game-days/own-app';
import type { UnitFile } from '../../rehearsal/game-days/own-unit';
import { TRIGGERS, TRIGGER_NAMES, type Trigger } from '../../rehearsal/game-days/triggers';
import { confirm } from '../ask';
import { printable } from '../output';
import { pick, pickWorkload } from '../pick';

export interface Choice {
  readonly config?: string;
  readonly workload?: string;
  readonly app?: readonly string[];
  readonly unit?: readonly string[];
  readonly client?: string;
  readonly path?: string;
  readonly trigger?: string;
  readonly yes?: boolean;
}

const pickName = <Name extends string>(what: string, name: string, names: readonly Name[]): Name =>
  pick(what, name, Object.fromEntries(names.map((known) => [known, known])));

export function chooseFaults(names: readonly string[] = []): string[] {
  return [...new Set(names.map((name) => pickName('fault', name, Object.keys(FAULTS))))];
}

const FAULTS_OF_COMMANDS = ['lost-command-event', 'agent-offline', 'instance-vanishes'];

export function refuseIdleFaults(faults: readonly string[], { workloads = {} }: GameDay) {
  const idle = faults.find((fault) => FAULTS_OF_COMMANDS.includes(fault));
  if (idle && Object.values(workloads).some(({ preset }) => clusterKind(preset))) {
    throw new InvalidArgumentError(
      `The fault ${idle} needs an SSM command on the instance, and this cluster's drain sends none. Leave the fault out.`,
    );
  }
}

function chooseTrigger(gameDay: string, { triggers }: Offer, asked: string = triggers[0]): Trigger {
  const name = pickName('trigger', asked, TRIGGER_NAMES);
  if (triggers.includes(name)) return TRIGGERS[name];
  const others = Object.keys(GAME_DAYS).filter((other) => GAME_DAYS[other]!.triggers.includes(name));
  throw new InvalidArgumentError(
    `The game day ${gameDay} works only with the trigger ${triggers.join(', ')}. ` +
      `For ${name}, use --app or one of these game days: ${others.join(', ')}.`,
  );
}

function readUnitFile(path: string): UnitFile {
  try {
    return { path, text: new TextDecoder().decode(readFileSync(path)) };
  } catch (error) {
    throw new InvalidArgumentError(
      `--unit cannot be read (${(error as Error).message}). Name your app's .service file.`,
    );
  }
}

export async function chooseGameDay(asked: string | undefined, choice: Choice): Promise<GameDay> {
  const name = pickName('game day', asked ?? 'scale-in', Object.keys(GAME_DAYS));
  const offer = GAME_DAYS[name]!;
  const trigger = chooseTrigger(name, offer, choice.trigger);
  const { app = [], unit = [], client, path } = choice;
  if (app.length + unit.length === 0) {
    const stray = (['config', 'workload', 'path', 'client'] as const).find((option) => choice[option] !== undefined);
    if (stray) throw new InvalidArgumentError(`--${stray} is for your own app. Add --app 'COMMAND', which starts it.`);
    return offer.make(trigger);
  }
  if (name !== 'scale-in') {
    const how = name in TRIGGERS ? `--trigger ${name}` : clusterKind(name) && `a workload with preset: ${name}`;
    const instead = how ? ` For your own app, use ${how}.` : '';
    throw new InvalidArgumentError(`${name} brings its own apps. Leave out either the game day or --app.${instead}`);
  }
  if (app.some((command) => !command.trim()))
    throw new InvalidArgumentError("--app needs the command that starts your app, such as 'node server.js'.");
  if (client?.trim() === '')
    throw new InvalidArgumentError("--client needs the command that runs your client, such as 'node client.js'.");
  if (client !== undefined && path !== undefined)
    throw new InvalidArgumentError(
      '--path is for the built-in test requests, which --client replaces. Leave out one of the two options.',
    );
  if (path?.startsWith('/') === false)
    throw new InvalidArgumentError(`--path must start with a slash, as in /${path}.`);

  const { input, workloads } = readConfigFile(choice.config ?? 'asg-drain.yaml');
  const workload = pickWorkload(workloads, choice.workload);
  const gameDay = ownApp({
    workload,
    props: input.workloads![workload.name]!,
    commands: app,
    unitFiles: unit.map(readUnitFile),
    client,
    path: path?.replace(/[^!-~]/gu, encodeURIComponent),
    trigger,
  });

  const commands = [...gameDay.unitCommands, ...commandsOf(workload)];
  if (commands.length > 0) {
    const lines = commands.flatMap((command) => command.trimEnd().split('\n')).map((line) => `  ${printable(line)}\n`);
    process.stderr.write(`The workload ${workload.name} runs these commands:\n${lines.join('')}`);
    if (!choice.yes) await confirm('Run them on this computer?');
  }
  return gameDay;
}
