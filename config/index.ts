import { ConfigError, describeValue, type Problem } from './problems';
import { resolveWorkload } from './resolve';
import { ANCHOR_KEY, MAX_WORKLOADS, WORKLOAD_NAME } from './schema';
import { sectionProblems, SECTIONS } from './sections';
import { unknownKey } from './settings';
import { isMap } from './values';
import type { Workload } from '../lambdas/core/workload';

export { ConfigError, type Problem } from './problems';
export type { WorkloadProps } from './schema';

const TOP_KEYS = ['workloads', ...Object.keys(SECTIONS)];
const EXAMPLE = '{ service: api, port: 8080 }';

function nameProblems(name: string, names: readonly string[]): Problem[] {
  const refuse = (message: string, fix: string) => [{ path: [], message, fix }];
  if (!WORKLOAD_NAME.test(name)) {
    return refuse(
      'cannot name a workload',
      'Use 1 to 64 letters, digits, _ . or -, known before deploy: the name goes into tags and ids.',
    );
  }
  if (name === '__proto__') return refuse('is a name that JavaScript reserves', 'Choose another.');
  const first = names.find((other) => other.toLowerCase() === name.toLowerCase());
  return first === name ? [] : refuse(`differs from ${first} only in letter case`, 'Rename one of them.');
}

function listProblem(workloads: unknown, servesTeams: boolean): Problem | undefined {
  const path = ['workloads'];
  const fix = `Name each workload, as in workloads: { api: ${EXAMPLE} }. If every workload is declared in a team's own stack, write allow: {}.`;
  if (workloads === undefined) return { path, message: 'is missing', fix };
  if (!isMap(workloads)) return { path, message: 'is not a map', found: describeValue(workloads), fix };
  const count = Object.keys(workloads).length;
  if (count === 0 && !servesTeams) return { path, message: 'is empty', fix };
  if (count <= MAX_WORKLOADS) return undefined;
  return {
    path,
    message: `holds more than the ${MAX_WORKLOADS} that fit one coordinator`,
    found: String(count),
    fix: 'Let groups with the same settings share one workload.',
  };
}

/** The workloads that are sound, and all that is wrong with the others. */
export function inspectWorkloads(input: unknown): { workloads: Workload[]; problems: Problem[] } {
  const root = isMap(input) ? input : {};
  const strays = Object.keys(root).filter((key) => !TOP_KEYS.includes(key) && !ANCHOR_KEY.test(key));
  const problems = [strays.map((key) => unknownKey([], key, [...TOP_KEYS, 'x-NAME'])), sectionProblems(root)];
  const workloads: Workload[] = [];
  const servesTeams = root.allow !== undefined;
  const listed = servesTeams ? (root.workloads ?? {}) : root.workloads;
  const badList = listProblem(listed, servesTeams);
  if (badList) return { workloads, problems: [...problems.flat(), badList] };

  const written = listed as Record<string, unknown>;
  for (const [name, settings] of Object.entries(written)) {
    const resolved = isMap(settings) ? resolveWorkload(name, settings) : undefined;
    const own = [
      ...nameProblems(name, Object.keys(written)),
      ...(resolved?.problems ?? [
        {
          path: [],
          message: 'is not a map',
          found: describeValue(settings),
          fix: `Give the workload its keys, as in ${EXAMPLE}.`,
        },
      ]),
    ];
    if (resolved && own.length === 0) workloads.push(resolved.workload);
    problems.push(own.map((problem) => ({ ...problem, path: ['workloads', name, ...problem.path] })));
  }
  return { workloads, problems: problems.flat() };
}

/**
 * Reads `{ workloads: { NAME: {...} } }`, from the YAML file or the construct's props, and fills in every default.
 * @throws ConfigError with all the problems at once.
 */
export function parseWorkloads(input: unknown): Workload[] {
  const { workloads, problems } = inspectWorkloads(input);
  if (problems.length > 0) throw new ConfigError(problems);
  return workloads;
}
