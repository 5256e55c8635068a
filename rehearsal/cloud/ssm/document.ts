/** Command documents of schema 2.2: their parameters, preconditions and steps. */
import { notModelled, refuse, type Tags } from '../service';

interface Parameter {
  readonly default?: string;
  readonly allowedPattern?: string;
  readonly allowedValues?: readonly string[];
  readonly maxChars?: number;
}

export interface DocumentStep {
  readonly action: string;
  readonly name: string;
  readonly precondition?: { readonly StringEquals: readonly string[] };
  readonly inputs: {
    readonly runCommand: readonly string[];
    readonly timeoutSeconds?: string | number;
    readonly onFailure?: string;
    readonly onSuccess?: string;
    readonly finallyStep?: boolean | string;
  };
}

export interface DocumentContent {
  readonly parameters?: Readonly<Record<string, Parameter>>;
  readonly mainSteps: readonly DocumentStep[];
}

export interface Document {
  readonly name: string;
  readonly arn: string;
  readonly tags: Tags;
  readonly content: DocumentContent;
  /** 1 by default. */
  readonly version?: string;
}

export type Values = Readonly<Record<string, string>>;

const MAX_BYTES = 64 * 1024;
const contentBytes = new WeakMap<DocumentContent, number>();

/** The limit counts the run-time parameters too. */
export function checkSize(content: DocumentContent, values: Values = {}): void {
  const bytes = contentBytes.get(content) ?? Buffer.byteLength(JSON.stringify(content));
  contentBytes.set(content, bytes);
  if (bytes + Buffer.byteLength(JSON.stringify(values)) > MAX_BYTES) {
    refuse('MaxDocumentSizeExceeded', 'The size limit of a document is 64 KB');
  }
}

export function parameterValues({ parameters = {} }: DocumentContent, given: Record<string, string[]> = {}): Values {
  const invalid = (name: string, why: string) => refuse('InvalidParameters', `Parameter "${name}" ${why}`);
  for (const [name, values] of Object.entries(given)) {
    if (!Object.hasOwn(parameters, name)) invalid(name, 'is not in the document');
    if (values.length !== 1) invalid(name, 'takes one value');
  }
  const entries = Object.entries(parameters).map(([name, { allowedPattern, allowedValues, maxChars, ...rest }]) => {
    const value = given[name]?.[0] ?? rest.default ?? invalid(name, 'is required');
    if (allowedPattern && !new RegExp(allowedPattern).test(value)) invalid(name, `does not match ${allowedPattern}`);
    if (allowedValues && !allowedValues.includes(value)) invalid(name, 'is not an allowed value');
    if (value.length > (maxChars ?? Infinity)) invalid(name, 'is too long');
    return [name, value] as const;
  });
  return Object.fromEntries(entries);
}

/** As raw text, with no quoting. */
export const paste = (text: string, values: Values) =>
  text.replace(/{{\s*(\w+)\s*}}/g, (whole, name: string) => values[name] ?? whole);

export function timeoutSecondsOf({ inputs }: DocumentStep, values: Values): number {
  const seconds = Number(paste(String(inputs.timeoutSeconds), values));
  return Number.isInteger(seconds) && seconds >= 5 && seconds <= 172_800 ? seconds : 3600;
}

export function meetsPrecondition({ precondition }: DocumentStep, platform: string, values: Values): boolean {
  if (!precondition) return true;
  const [left, right] = precondition.StringEquals.map((side) =>
    side === 'platformType' ? platform : paste(side, values),
  );
  return left === right;
}

/** A shell step can be sent to Windows only behind a precondition, and is then skipped. */
export function checkPlatform({ mainSteps }: DocumentContent, platform: string, values: Values): void {
  for (const step of mainSteps.filter((each) => meetsPrecondition(each, platform, values))) {
    // Linux runs it too, if it has pwsh.
    if (step.action === 'aws:runPowerShellScript') continue;
    if (step.action !== 'aws:runShellScript') notModelled(`the document step ${step.action}`);
    if (platform === 'Windows') refuse('UnsupportedPlatformType', 'The document does not support the platform Windows');
  }
}
