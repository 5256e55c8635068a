/** A step's settings as shell: variables, and a function that performs its action. */
import type { Action, Endpoint, Probe, Step } from '../../lambdas/core/workload';
import { ANSWER_BYTES, readerOf, requestTarget, toMs } from '../meanings';
import { quote } from './shell-text';

/** Lines of shell, and the files that they need. */
export interface Part {
  readonly lines?: readonly string[];
  readonly files?: readonly string[];
}

type Word = string | number | boolean | undefined;
export type Variables = Readonly<Record<string, Word>>;

/** What is false or missing is empty. */
const word = (value: Word) => quote(value === undefined || value === false ? '' : String(value));

export function variables(values: Variables, ...files: string[]): Part {
  return { lines: Object.entries(values).map(([name, value]) => `${name}=${word(value)}`), files };
}

export const when = (condition: unknown, ...files: string[]): Part => (condition ? { files } : {});

function define(name: string, [program, ...words]: [string, ...Word[]], files: readonly string[]): Part {
  return { lines: [`${name}_action() { ${program} ${words.map(word).join(' ')}; }`], files };
}

export function requestPart(name: string, method: string, path: string, endpoint: Endpoint): Part {
  const { port, socket, https, headerFiles = {} } = endpoint;
  const headers = Object.entries(headerFiles).flat();
  return define(
    name,
    ['act_http', method, requestTarget(path), https ? 'https' : 'http', port, socket, ...headers],
    ['actions/http'],
  );
}

function actionPart(name: string, action: Action, answerBytes?: number): Part {
  switch (action.kind) {
    case 'run': {
      const { command, exitCodes = [0], user } = action;
      const files = ['actions/run', ...(user ? ['actions/as-user'] : [])];
      return define(name, ['act_run', command, answerBytes, exitCodes.join(' '), user], files);
    }
    case 'signal':
      return define(name, ['act_signal', action.signal, name], ['actions/signal']);
    case 'stop':
      return define(name, ['act_stop'], []);
    default:
      return requestPart(name, action.kind.toUpperCase(), action.path, action);
  }
}

/** Sets NAME_ms and NAME_kind, which is empty without an action, and defines NAME_action. */
export function stepParts(name: string, step: Step | undefined, answerBytes?: number): Part[] {
  return [
    variables({ [`${name}_ms`]: toMs(step?.timeoutSeconds), [`${name}_kind`]: step?.action?.kind }),
    step?.action ? actionPart(name, step.action, answerBytes) : {},
  ];
}

export function probeParts(name: string, probe: Probe | undefined): Part[] {
  const reader = readerOf(probe);
  const readerFiles = { field: ['probes/json'], metric: ['probes/metric'], whole: [] }[reader];
  const values = { [`${name}_reader`]: reader, [`${name}_selector`]: probe?.field ?? probe?.metric };
  return [
    ...stepParts(name, probe, ANSWER_BYTES[reader]),
    variables(values, ...(probe?.action ? ['probes/ask', ...readerFiles] : [])),
  ];
}
