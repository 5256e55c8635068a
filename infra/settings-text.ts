import { ConfigError } from '../config';

/** A custom resource's request is an asynchronous invocation, and an update carries the old properties too. */
const MOST_BYTES = 120_000;

const isDuration = (value: unknown): value is { toSeconds(): number } =>
  typeof (value as { toSeconds?: unknown } | undefined)?.toSeconds === 'function';

function plain(key: string, value: unknown) {
  if (isDuration(value)) return `${value.toSeconds()}s`;
  return key === 'alertTopic' ? ((value as { topicArn?: string } | undefined)?.topicArn ?? value) : value;
}

/**
 * Settings that have passed their checks, as JSON for the registrar. It holds no `{{`, which CloudFormation would
 * take for a dynamic reference, and only ASCII, since a template does not always keep other characters.
 */
export function settingsText(settings: object): string {
  const json = JSON.stringify(settings, plain);
  const text = json.replace(/(?<=\{)\{|[^ -~]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);
  if (text.length <= MOST_BYTES) return text;
  throw new ConfigError([
    {
      path: ['workloads'],
      message: `take more than the ${MOST_BYTES} bytes that one deploy can carry`,
      found: String(text.length),
      fix: "Declare some of them in their groups' own stacks, with DrainWorkload, or move long commands into scripts on the instances.",
    },
  ]);
}
