/** Applies the schema key by key, so that one bad value does not hide what is wrong with the rest. */
import type { z } from 'zod';
import type { StepName } from './presets/preset';
import { describeValue, type Path, type Problem, suggest } from './problems';
import { type Settings, workloadSchema } from './schema';
import type { Refusal } from './values';

type Key = keyof Settings;
const KEYS = Object.keys(workloadSchema.shape);

const AFTER_THE_STOP = 'Use run: flushLogs comes after the stop, when the app can take no request or signal.';
const MISPLACED_KEYS = new Map([
  ['flushLogs.get', AFTER_THE_STOP],
  ['flushLogs.post', AFTER_THE_STOP],
  ['flushLogs.signal', AFTER_THE_STOP],
  ['activeWork.signal', 'Use get, post or run: a signal brings back no count.'],
]);

export function unknownKey(parent: Path, key: string, known: readonly string[]): Problem {
  const path = [...parent, key];
  const meant = suggest(key, known);
  const fix =
    MISPLACED_KEYS.get(path.join('.')) ?? (meant ? `Did you mean ${meant}?` : `Use one of ${known.join(', ')}.`);
  return { path, message: 'is not a known key', fix };
}

function problemsOf(key: Key, issue: z.core.$ZodIssue): Problem[] {
  const path = [key, ...(issue.path as Path)];
  const found = describeValue(issue.input);
  if (issue.code === 'custom') {
    const refusal = issue.params?.refusal as Refusal;
    return [{ path, message: refusal.message, found: refusal.found ?? found, fix: refusal.fix }];
  }
  if (issue.code === 'invalid_type' && issue.expected === 'array') {
    return [{ path, message: 'is not a list', found, fix: 'Put its items in [ ], even if there is only one.' }];
  }
  const stepKeys = Object.keys(workloadSchema.shape[key as StepName].unwrap().shape);
  if (issue.code === 'unrecognized_keys') return issue.keys.map((unknown) => unknownKey(path, unknown, stepKeys));
  return [
    {
      path,
      message: 'is not a map',
      found,
      fix: `Write ${key}: { KEY: VALUE }, with keys from ${stepKeys.join(', ')}.`,
    },
  ];
}

/** `unread` names the keys that were written, or probably meant, but are not in `settings`. */
export function readSettings(input: Record<string, unknown>) {
  const settings: Record<string, unknown> = {};
  const unread = new Set<string>();
  const problems: Problem[][] = [];
  for (const [key, written] of Object.entries(input)) {
    if (!KEYS.includes(key)) {
      problems.push([unknownKey([], key, KEYS)]);
      unread.add(suggest(key, KEYS) ?? key);
      continue;
    }
    const result = workloadSchema.shape[key as Key].safeParse(written, { reportInput: true });
    if (result.success) {
      settings[key] = result.data;
    } else {
      problems.push(result.error.issues.flatMap((issue) => problemsOf(key as Key, issue)));
      unread.add(key);
    }
  }
  return { settings: settings as Settings, unread, problems: problems.flat() };
}
