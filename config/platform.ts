/** The keys that cannot work on a workload's operating system. */
import { AGENT_NAMES } from './agents';
import { WINDOWS_PATH } from './names';
import type { Path, Problem } from './problems';
import type { Settings } from './schema';
import { isMap } from './values';

const NO_AGENT = 'Remove it. A command for the end of a drain goes in afterStop or flushLogs.';

/** By a key's name, wherever it stands: what Windows lacks, and what to do instead. */
const NOT_ON_WINDOWS = new Map<unknown, readonly [why: string, fix: string]>([
  ['signal', ['Windows has no signals', 'Use get, post or run. Without an action, the service gets the stop control.']],
  ['socket', ['requests on Windows can only go to a TCP port', 'Use port.']],
  ['user', ['commands on Windows always run as SYSTEM', 'Remove it.']],
  ['container', ['asg-drain cannot drain a container on Windows', 'Use service, or stop: { run: COMMAND }.']],
  ['volume', ['asg-drain cannot mount or unmount a disk on Windows', 'Remove it.']],
  [
    'silence',
    [
      'Windows does not tell how long a connection has been silent',
      'Remove it. Use connections.sessionLimit, or count the work with activeWork.',
    ],
  ],
  ...AGENT_NAMES.map((name) => [name, ['its steps are written for Linux', NO_AGENT]] as const),
]);

/** Every value that was written, with the keys that lead to it. The names of headers are not keys. */
function* entriesOf(value: unknown, parent: Path = []): Generator<[Path, unknown]> {
  const children = Array.isArray(value) ? [...value.entries()] : isMap(value) ? Object.entries(value) : [];
  for (const [key, child] of children as [string | number, unknown][]) {
    if (child === undefined) continue;
    yield [[...parent, key], child];
    if (key !== 'headerFiles' && !NOT_ON_WINDOWS.has(key)) yield* entriesOf(child, [...parent, key]);
  }
}

function problemOnWindows(path: Path, value: unknown): Problem | undefined {
  const lack = NOT_ON_WINDOWS.get(path.at(-1));
  if (lack) return { path, message: `does not work with platform: windows, since ${lack[0]}`, fix: lack[1] };
  if (path.at(-1) !== 'service' || !/[*?[/\\"]/.test(value as string)) return undefined;
  const fix = 'Name one service, as Get-Service shows it, without * ? [ / \\ or ". List several under services.';
  return { path, message: 'is not the name of a Windows service', fix };
}

function problemOnLinux(path: Path, value: unknown): Problem | undefined {
  const files = path.at(-1) === 'headerFiles' ? Object.values(value as Record<string, string>) : [];
  if (!files.some((file) => WINDOWS_PATH.test(file))) return undefined;
  return { path, message: 'names a file on a Windows drive', fix: 'Start the path with /, or add platform: windows.' };
}

export function platformProblems(settings: Settings): Problem[] {
  const problemOf = settings.platform === 'windows' ? problemOnWindows : problemOnLinux;
  return [...entriesOf(settings)].flatMap(([path, value]) => problemOf(path, value) ?? []);
}
