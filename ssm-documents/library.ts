import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../lambdas/core/package-root';
import type { Action, Probe, Step, Workload } from '../lambdas/core/workload';
import { compact, quote } from './shell-text';
import { stepsOf } from './steps';

/** Shell variables, and the files that act on them. */
interface Part {
  readonly settings?: Readonly<Record<string, string | number>>;
  readonly files?: readonly string[];
}

const COMMON_FILES = ['library/time', 'library/order', 'library/step', 'library/samples', 'library/unit'];
const ACTION_FILES: Record<Action['kind'], string[]> = {
  get: ['actions/answer-size', 'actions/http'],
  post: ['actions/answer-size', 'actions/http'],
  run: ['actions/answer-size', 'actions/run'],
  signal: ['actions/signal'],
};

/** The shell library of one workload: its settings, and only the files that they need. */
export function renderLibrary(workload: Workload): string {
  const steps = stepsOf(workload);
  const parts: Part[] = [
    {
      settings: {
        steps: steps.map(({ name }) => name).join(' '),
        service: workload.service ?? '',
        port: workload.port ?? '',
      },
      files: [...COMMON_FILES, ...steps.map(({ file }) => `steps/${file}`)],
    },
    ...stepParts('mark_draining', workload.markDraining),
    ...stepParts('stop_admission', workload.stopAdmission),
    ...probeParts('active_work', workload.activeWork),
    { files: [workload.activeWork.action ? 'probes/count-answer' : 'probes/count-connections'] },
    ...(workload.checkpoint ? stepParts('checkpoint', workload.checkpoint) : []),
    ...stepParts('stop', workload.stop),
    ...(workload.flushLogs ? stepParts('flush_logs', workload.flushLogs) : []),
    ...probeParts('version', workload.version ?? { timeoutSeconds: 0 }),
  ];
  const settings = parts.flatMap((part) => Object.entries(part.settings ?? {}));
  const files = new Set(parts.flatMap((part) => part.files ?? []));
  return [
    ...settings.map(([name, value]) => `${name}=${quote(String(value))}`),
    ...[...files].map((file) => compact(readFileSync(join(PACKAGE_ROOT, 'ssm-documents', `${file}.sh`), 'utf8'))),
  ].join('\n');
}

function stepParts(name: string, { action, timeoutSeconds }: Step): Part[] {
  const settings = {
    [`${name}_ms`]: Math.ceil(timeoutSeconds * 1000),
    [`${name}_kind`]: action?.kind ?? '',
    [`${name}_target`]: action ? targetOf(action) : '',
  };
  return [{ settings, files: action && ACTION_FILES[action.kind] }];
}

function probeParts(name: string, probe: Probe): Part[] {
  const reader = probe.field ? 'field' : probe.metric ? 'metric' : 'whole';
  const readerFiles = { field: ['probes/json'], metric: ['probes/metric'], whole: [] }[reader];
  const settings = { [`${name}_reader`]: reader, [`${name}_selector`]: probe.field ?? probe.metric ?? '' };
  return [...stepParts(name, probe), { settings, files: probe.action && ['probes/ask', ...readerFiles] }];
}

function targetOf(action: Action): string {
  switch (action.kind) {
    case 'run':
      return action.command;
    case 'signal':
      return action.signal;
    default:
      // curl refuses spaces, and would drop everything from a `#` on.
      return action.path.replace(/[^!-~]|#/gu, encodeURIComponent);
  }
}
