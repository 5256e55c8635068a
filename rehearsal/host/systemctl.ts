import { createServer, type Server } from 'node:http';
import { constants } from 'node:os';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import type { Unit } from './unit';

type Reply = readonly [exitCode: number, output?: string];

const OPTIONS = {
  property: { type: 'string', short: 'p', multiple: true },
  value: { type: 'boolean' },
  signal: { type: 'string', short: 's', default: 'SIGTERM' },
  'kill-who': { type: 'string' },
  'kill-whom': { type: 'string' },
  'no-block': { type: 'boolean' },
  'no-pager': { type: 'boolean' },
  quiet: { type: 'boolean', short: 'q' },
} as const;

const NOT_FOUND = {
  LoadState: 'not-found',
  ActiveState: 'inactive',
  MainPID: 0,
  InvocationID: '',
  Result: 'success',
  ExecMainCode: 0,
  ExecMainStatus: 0,
};

const parse = (args: string[]) => parseArgs({ args, options: OPTIONS, allowPositionals: true });
type Flags = ReturnType<typeof parse>['values'];

/** The other end of shims/systemctl.sh. */
export function createSystemctlServer(units: readonly Unit[]): Server {
  return createServer((request, response) => {
    void text(request)
      .then((body) => systemctl(units, body.split('\0').slice(0, -1)))
      .catch((error: Error): Reply => [1, error.message])
      .then(([exitCode, output = '']) => response.end(`${exitCode} ${output}`));
  });
}

async function systemctl(units: readonly Unit[], args: string[]): Promise<Reply> {
  const { values: flags, positionals } = parse(args);
  const [verb = '', ...names] = positionals;
  if (names.length === 0) return [1, `A rehearsal does not support systemctl ${verb} without a unit.`];
  const find = (name: string) => units.find(({ options }) => plainName(options.name) === plainName(name));
  const replies = await Promise.all(names.map((name) => actOn(find(name), name, verb, flags)));
  const outputs = replies.flatMap(([, output]) => output ?? []);
  return [Math.max(...replies.map(([exitCode]) => exitCode)), outputs.join('\n')];
}

function plainName(name: string): string {
  return name.replace(/\.service$/, '');
}

async function actOn(unit: Unit | undefined, name: string, verb: string, flags: Flags): Promise<Reply> {
  if (verb === 'show') return show(unit?.properties ?? NOT_FOUND, flags);
  if (verb === 'is-active') {
    return [unit?.state === 'active' ? 0 : 3, flags.quiet ? undefined : (unit?.state ?? 'inactive')];
  }
  if (!unit) return [5, `Failed to ${verb} ${name}: Unit ${name} not loaded.`];
  switch (verb) {
    case 'kill':
      return kill(unit, flags);
    case 'stop': {
      const stopped = unit.stop();
      if (!flags['no-block']) await stopped;
      return [0];
    }
    case 'restart':
      await unit.stop();
      return actOn(unit, name, 'start', flags);
    case 'start':
      await unit.start();
      return [0];
    default:
      return [1, `A rehearsal does not support systemctl ${verb}.`];
  }
}

function show(properties: Record<string, string | number>, flags: Flags): Reply {
  const wanted = flags.property?.flatMap((list) => list.split(','));
  const lines = Object.entries(properties)
    .filter(([name]) => wanted?.includes(name) ?? true)
    .map(([name, value]) => (flags.value ? value : `${name}=${value}`));
  return [0, lines.join('\n')];
}

function kill(unit: Unit, flags: Flags): Reply {
  const [signal] =
    Object.entries(constants.signals).find(([name, number]) =>
      [name, name.slice('SIG'.length), String(number)].includes(flags.signal),
    ) ?? [];
  if (!signal) return [1, `Failed to parse signal string ${flags.signal}.`];
  const whom = (flags['kill-whom'] ?? flags['kill-who']) === 'main' ? 'main' : 'all';
  const sent = unit.signal(signal as NodeJS.Signals, whom);
  return sent || whom === 'all' ? [0] : [1, `Failed to kill unit ${unit.options.name}: No main process to kill`];
}
