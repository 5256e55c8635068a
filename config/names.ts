/** Names and commands. Shell characters are welcome, since the renderer quotes them: only what cannot work is refused. */
import { isMap, isToken, matching, readWholeNumber, Refusal, text, value } from './values';

const HIDDEN = new Refusal('holds a control or invisible character', 'Remove it.');
const hasHidden = (typed: string) => /[\p{Cc}\p{Cf}\p{Cs}]/u.test(typed);

export const unitName = text((unit) => {
  if (hasHidden(unit)) return HIDDEN;
  if (unit.startsWith('-')) return new Refusal('would be read as an option', 'Name a unit that does not start with -.');
  return unit.length > 255 ? new Refusal('is too long for systemd', 'Use at most 255 characters.') : unit;
});

export const containerName = matching(
  /^[a-zA-Z0-9][\w.-]*$/,
  new Refusal('is not the name of a container', 'Use the name that docker ps shows, such as shop-web-1.'),
);

export const userName = matching(
  /^[a-zA-Z_][\w.-]{0,31}$/,
  new Refusal('is not the name of a user', 'Use a name such as deploy.'),
);

const NOT_A_FILE = new Refusal('is not an absolute path', 'Name a file on the instance, starting with /.');
const isFilePath = (path: unknown) =>
  typeof path === 'string' && path.startsWith('/') && !hasHidden(path) && !isToken(path);

export const filePath = text((path) => (isFilePath(path) ? path : NOT_A_FILE), { pattern: '^/' });

export const mountPath = text(
  (path) => {
    if (!isFilePath(path)) return new Refusal('is not an absolute path', 'Name a directory, such as /var/lib/kafka.');
    const parts = path.split('/').filter((part) => part !== '' && part !== '.');
    if (parts.length > 0 && !parts.includes('..')) return `/${parts.join('/')}`;
    return new Refusal('cannot be a mount point', 'Name a directory below /, without .. in its path.');
  },
  { pattern: '^/' },
);

export const mountOptions = matching(
  /^\w[!-~]*$/,
  new Refusal('is not a list of mount options', 'Join them with commas and no spaces, as in noatime,nodev.'),
);

export const WINDOWS_PATH = /^[A-Za-z]:[\\/]/;
const isHeaderFile = (path: unknown) => isFilePath(typeof path === 'string' ? path.replace(WINDOWS_PATH, '/') : path);

export const headerFiles = value<Readonly<Record<string, string>>, Record<string, string>>(
  { type: 'object', additionalProperties: { type: 'string', pattern: `^/|${WINDOWS_PATH.source}` } },
  (input) =>
    isMap(input) && Object.entries(input).every(([name, file]) => /^[\w-]+$/.test(name) && isHeaderFile(file))
      ? (input as Record<string, string>)
      : new Refusal(
          'does not map header names to files',
          'Write { Authorization: /etc/api/token }, and keep the value in that file.',
          // What was written may be the secret itself.
          'something else',
        ),
);

const DRAINABLE_PORT = 9901;

/** The control port, or false. */
export const drainable = value<boolean | number, number | false>(
  { type: ['boolean', 'integer', 'string'], pattern: '^\\d+$', minimum: 1, maximum: 65535 },
  (input) => {
    if (typeof input === 'boolean') return input && DRAINABLE_PORT;
    const port = readWholeNumber(input, 1, 65535);
    if (typeof port === 'number') return port;
    return new Refusal('is not true or a port', `Write true for port ${DRAINABLE_PORT}, or the app's control port.`);
  },
);

export const urlPath = text(
  (path) => {
    if (hasHidden(path)) return HIDDEN;
    if (path.startsWith('/')) return path;
    return new Refusal(
      'does not start with /',
      "Give the path alone, as in /internal/drain: the request goes to the app's port on the instance.",
    );
  },
  { pattern: '^/' },
);

export const command = text((script) => (/[^\P{Cc}\t\n]/u.test(script) ? HIDDEN : script));

const SIGNALS = 'TERM INT QUIT HUP USR1 USR2 WINCH TSTP TTIN TTOU CONT ALRM ABRT URG PWR'.split(' ');

export const signalName = text(
  (typed) => {
    const signal = typed.toUpperCase().replace(/^SIG/, '');
    if (SIGNALS.includes(signal)) return signal;
    const fault = ['KILL', 'STOP'].includes(signal)
      ? 'cannot be caught, so the app could not act on it'
      : 'is not a signal that an app can be sent';
    return new Refusal(fault, `Use one of ${SIGNALS.join(', ')}.`);
  },
  { enum: SIGNALS.flatMap((signal) => [signal, `SIG${signal}`]) },
);

export const jsonField = text((field) => {
  if (hasHidden(field)) return HIDDEN;
  if (!field.split('.').includes('') && !/^\$\.|\[\d*\]/.test(field)) return field;
  return new Refusal('is not a dotted path', 'Join the keys with single dots, as in requests.active.');
});

const LABEL = '[a-zA-Z_]\\w* *= *"[^"\\\\\\x00-\\x1f]*"';

export const metricSelector = matching(
  new RegExp(`^[a-zA-Z_:][\\w:]*(\\{ *${LABEL}( *, *${LABEL})* *\\})?$`),
  new Refusal(
    'is not a Prometheus metric',
    'Give its name, with exact labels if any, as in http_requests_in_flight{handler="api"}.',
  ),
);

export const tagKey = text((key) => {
  if (hasHidden(key)) return HIDDEN;
  return key.length > 128 ? new Refusal('is too long for a tag key', 'Use at most 128 characters.') : key;
});

const MOST_STARS = 3;

/** Its form depends on the kind of cluster. More stars would make matching slow. */
export const workPattern = text((pattern) =>
  pattern.length > 320 || pattern.split('*').length - 1 > MOST_STARS
    ? new Refusal('is too long a pattern', `Use at most 320 characters, and * at most ${MOST_STARS} times.`)
    : pattern,
);

export const clusterName = text((typed) => {
  if (/^[\w-]{1,255}$/.test(typed)) return typed;
  // An ARN may name another account or Region, and the name alone would then mean another cluster.
  const name = /^arn:.*:cluster\/([\w-]+)$/.exec(typed)?.[1];
  return name
    ? new Refusal('is an ARN', `Write the name alone, ${name}. The cluster must be in the stack's account and Region.`)
    : new Refusal('is not the name of a cluster', 'Use its name: letters, digits, _ and -.');
});

const TOPIC_ARN = /^arn:aws[\w-]*:sns:[a-z\d-]+:\d{12}:[\w-]{1,256}$/;

/** An ARN, or the CDK's `ITopic`. */
export const topic = value<string | { readonly topicArn: string }, string>(
  { type: 'string', pattern: TOPIC_ARN.source },
  (input) => {
    const given = (input as { topicArn?: unknown }).topicArn ?? input;
    const arn = typeof given === 'string' ? given.trim() : '';
    if (isToken(arn) || TOPIC_ARN.test(arn)) return arn;
    return arn.endsWith('.fifo')
      ? new Refusal('is a FIFO topic, which cannot reach chat, a pager or email', 'Use a standard topic.')
      : new Refusal('is not the ARN of an SNS topic', 'Use one such as arn:aws:sns:us-east-1:123456789012:orders.');
  },
);
