/** The kinds of value that a key can hold. Each reads what people type, and says how to mend what it cannot. */
import { z } from 'zod';
import { TRAFFIC_KEYS } from '../lambdas/traffic/sources';
import { DURATION_PATTERN, parseDuration, spellDuration } from '../lambdas/core/duration';
import { describeValue, suggest } from './problems';

export class Refusal {
  constructor(
    readonly message: string,
    readonly fix: string,
    readonly found?: string,
  ) {}
}

/** Text with a unit, such as `90s` or `1h30m`, or a CDK `Duration`. */
export type DurationInput = string | { toSeconds(): number };

const EMPTY = new Refusal('is empty', 'Give it a value, or remove it.');
const TOKEN = new Refusal(
  'is a CDK token, whose value is known only at deploy',
  `Give a literal value: only ${TRAFFIC_KEYS.join(', ')} and alertTopic take tokens.`,
);

/** The CDK encodes a token as a marked string, or as a number near -1.888e289. */
export function isToken(input: unknown): boolean {
  return typeof input === 'number'
    ? input < -1e289 && input > -2e289
    : typeof input === 'string' && /[$#]\{Token\[/.test(input);
}

/** `jsonSchema` tells editors the ordinary spelling of what `read` accepts. */
export function value<Input, Output>(jsonSchema: z.GlobalMeta, read: (input: unknown) => Output | Refusal) {
  return z
    .custom<Input>()
    .meta(jsonSchema)
    .transform((input, context): Output => {
      const result = input === null || input === undefined ? EMPTY : read(input);
      if (!(result instanceof Refusal)) return result;
      context.addIssue({ code: 'custom', message: result.message, params: { refusal: result } });
      return z.NEVER;
    });
}

/** Recognises a CDK `Duration` without importing the CDK. */
function hasMethod<Name extends string>(
  input: unknown,
  name: Name,
): input is Record<Name, (options?: object) => unknown> {
  return typeof (input as Record<Name, unknown>)[name] === 'function';
}

function secondsOf(input: unknown): number | undefined {
  if (typeof input === 'string') return parseDuration(input);
  return hasMethod(input, 'toSeconds') ? Number(input.toSeconds({ integral: false })) : undefined;
}

export function duration(minSeconds: number, maxSeconds: number) {
  const range = `Use ${spellDuration(minSeconds)} to ${spellDuration(maxSeconds)}.`;
  return value<DurationInput, number>({ type: 'string', pattern: DURATION_PATTERN }, (input) => {
    if (isToken(input) || (hasMethod(input, 'isUnresolved') && input.isUnresolved())) return TOKEN;
    const seconds = secondsOf(input);
    if (seconds === undefined || Number.isNaN(seconds)) {
      const bare = /^"?\s*(\d+(?:\.\d+)?)\s*"?$/.exec(describeValue(input))?.[1];
      return bare === undefined
        ? new Refusal('is not a duration', 'Give each number a unit, as in 90s, 10 min, 1h30m or 1.5h.')
        : new Refusal('needs a unit', `Write ${bare}s for seconds or ${bare}m for minutes.`);
    }
    const found = typeof input === 'string' ? undefined : `${seconds}s`;
    if (seconds < minSeconds) return new Refusal('is too short', range, found);
    if (seconds > maxSeconds) return new Refusal('is too long', range, found);
    if (Number.isInteger(seconds)) return seconds;
    return new Refusal('is not a whole number of seconds', `Write ${spellDuration(Math.ceil(seconds))}.`, found);
  });
}

export function readWholeNumber(input: unknown, minimum: number, maximum: number): number | Refusal {
  if (isToken(input)) return TOKEN;
  const number = typeof input === 'string' && /^\s*\d+(\.0+)?\s*$/.test(input) ? Number(input) : input;
  if (typeof number === 'number' && Number.isInteger(number) && number >= minimum && number <= maximum) return number;
  return new Refusal(
    `is not a whole number from ${minimum} to ${maximum}`,
    'Write a number in that range, in digits only.',
  );
}

const wholeNumberSchema = (minimum: number, maximum: number) => ({
  type: ['integer', 'string'],
  pattern: '^\\d+$',
  minimum,
  maximum,
});

export function wholeNumber(minimum: number, maximum: number) {
  return value<number, number>(wholeNumberSchema(minimum, maximum), (input) =>
    readWholeNumber(input, minimum, maximum),
  );
}

const MAX_PORTS = 32;
const PORT = wholeNumberSchema(1, 65535);

/** One port or a list of them, read as a list. */
export const ports = value<number | readonly number[], number[]>(
  { anyOf: [PORT, { type: 'array', items: PORT, minItems: 1, maxItems: MAX_PORTS }] },
  (input) => {
    const items: unknown[] = Array.isArray(input) ? input : [input];
    if (items.length === 0) return EMPTY;
    if (items.length > MAX_PORTS) {
      return new Refusal(`lists more than ${MAX_PORTS} ports`, 'Remove it, and the drain finds every listener itself.');
    }
    const numbers = new Set<number>();
    for (const item of items) {
      const port = readWholeNumber(item, 1, 65535);
      if (port instanceof Refusal) return new Refusal(port.message, port.fix, describeValue(item));
      numbers.add(port);
    }
    return [...numbers];
  },
);

export const flag = value<boolean, boolean>({ type: 'boolean' }, (input) =>
  typeof input === 'boolean' ? input : new Refusal('is not true or false', 'Write one of the two, without quotes.'),
);

export function isMap(input: unknown): input is Record<string, unknown> {
  return Object.prototype.toString.call(input) === '[object Object]';
}

export function withoutUndefined<Value extends object>(map: Value): Value {
  return Object.fromEntries(Object.entries(map).filter(([, item]) => item !== undefined)) as Value;
}

/** Text without the spaces around it. */
export function text<Output = string, Input extends string = string>(
  read: (trimmed: string) => Output | Refusal,
  jsonSchema: z.GlobalMeta = {},
) {
  return value<Input, Output>({ type: 'string', ...jsonSchema }, (input) => {
    if (isToken(input)) return TOKEN;
    if (typeof input !== 'string') return new Refusal('is not text', 'Write it as one string, in quotes.');
    return input.trim() === '' ? EMPTY : read(input.trim());
  });
}

export function matching(pattern: RegExp, refusal: Refusal) {
  return text((trimmed) => (pattern.test(trimmed) ? trimmed : refusal), { pattern: pattern.source });
}

/** As `matching`, for a resource that the same CDK app may create. */
export function reference(pattern: RegExp, refusal: Refusal) {
  return value<string, string>({ type: 'string', pattern: pattern.source }, (input) =>
    typeof input === 'string' && (isToken(input) || pattern.test(input.trim())) ? input.trim() : refusal,
  );
}

/** One of `words`, in any letter case. */
export function choice<const Word extends string>(words: readonly Word[]) {
  const allowed = `Use ${words.join(' or ')}.`;
  return text<Word, Word>(
    (trimmed) => {
      const typed = trimmed.toLowerCase();
      const meant = suggest(typed, words);
      const fix = meant ? `Did you mean ${meant}?` : allowed;
      return words.find((word) => word === typed) ?? new Refusal('is not one of the choices', fix);
    },
    { enum: [...words] },
  );
}
