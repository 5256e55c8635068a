/** The top-level keys for what a company requires of every stack. */
import { describeValue } from './problems';
import { isMap, isToken, reference, Refusal, value } from './values';

const REGION_AND_ACCOUNT = '[a-z0-9-]+:[0-9]{12}';
/** A role's name may have 64 characters, and the rest of ours takes up to 40. */
const PREFIX_CHARACTERS = 24;
/** A resource may have 50, and some have tags of ours or of the stack's. */
const MOST_TAGS = 40;

/** `pattern` and `fix` also guard the key's parameter in an exported template. */
function textKey(key: { meaning: string; byDefault: string; pattern: string; fault: string; fix: string }) {
  const schema = reference(new RegExp(`^${key.pattern}$`), new Refusal(key.fault, key.fix));
  return { ...key, schema };
}

const TAG_TEXT = /^[\p{L}\p{N} _.:/=+@-]*$/u;
const TAG_CHARACTERS = 'letters, digits, spaces and _ . : / = + @ -';

function tagRefusal(key: string, text: unknown): Refusal | undefined {
  const refuse = (message: string, fix: string) => new Refusal(message, fix, describeValue(key));
  if (/^(aws|asg-drain):/i.test(key))
    return refuse('has a reserved key', 'Use a key that starts with neither "aws:" nor "asg-drain:".');
  if (!key || key.length > 128 || !TAG_TEXT.test(key))
    return refuse('has a key that AWS refuses', `Use 1 to 128 ${TAG_CHARACTERS}.`);
  if (typeof text !== 'string') return refuse('has a key whose value is not text', 'Put the value in quotes.');
  if (!isToken(text) && (!text || text.length > 256 || !TAG_TEXT.test(text)))
    return refuse('has a key whose value AWS refuses', `Use 1 to 256 ${TAG_CHARACTERS}.`);
  return undefined;
}

const tags = value<Readonly<Record<string, string>>, Record<string, string>>(
  { type: 'object', additionalProperties: { type: 'string' }, maxProperties: MOST_TAGS },
  (input) => {
    if (!isMap(input)) return new Refusal('is not a map', 'Write { KEY: VALUE }, as in { team: platform }.');
    const entries = Object.entries(input);
    if (entries.length > MOST_TAGS) return new Refusal('has too many keys', `Keep at most ${MOST_TAGS}.`);
    return entries.map(([key, text]) => tagRefusal(key, text)).find(Boolean) ?? (input as Record<string, string>);
  },
);

export const COMPANY_SECTIONS = {
  permissionsBoundaryArn: textKey({
    meaning: 'The ARN of the managed policy that is the permissions boundary of every role.',
    byDefault: 'none',
    pattern: 'arn:[a-z-]+:iam::([0-9]{12}|aws):policy/[!-~]+',
    fault: 'is not the ARN of a managed policy',
    fix: 'Use one such as arn:aws:iam::123456789012:policy/boundary.',
  }),
  rolePrefix: textKey({
    meaning: 'A prefix of up to 24 characters for the name of every role and managed policy.',
    byDefault: 'generated names',
    pattern: `[A-Za-z0-9_+=,.@-]{1,${PREFIX_CHARACTERS}}`,
    fault: "cannot start a role's name",
    fix: `Use 1 to ${PREFIX_CHARACTERS} letters, digits and _ + = , . @ -, as in acme-.`,
  }),
  rolePath: textKey({
    meaning: 'The IAM path of every role and managed policy.',
    byDefault: '/',
    pattern: '/([A-Za-z0-9_+=,.@-]+/)*',
    fault: 'is not an IAM path',
    fix: 'Start and end it with /, as in /platform/.',
  }),
  kmsKeyArn: textKey({
    meaning: 'The ARN of the KMS key that encrypts both tables, the logs, the dead-letter queue and the alarm topic.',
    byDefault: "AWS's own keys, and none for the topic",
    pattern: `arn:[a-z-]+:kms:${REGION_AND_ACCOUNT}:key/[A-Za-z0-9-]+`,
    fault: 'is not the ARN of a KMS key',
    fix: "Use the key's own ARN, which ends in :key/ID. IAM policies cannot name a key by its alias.",
  }),
  alarmTopicArn: textKey({
    meaning: 'The ARN of a standard SNS topic to which alarms go.',
    byDefault: 'a new topic',
    pattern: `arn:[a-z-]+:sns:${REGION_AND_ACCOUNT}:[A-Za-z0-9_-]{1,256}`,
    fault: 'is not the ARN of a standard SNS topic',
    fix: 'Use one such as arn:aws:sns:eu-west-1:123456789012:on-call. Alarms cannot go to a FIFO topic.',
  }),
  tags: {
    schema: tags,
    meaning: "Up to 40 tags for every resource that takes tags, including the workloads' SSM documents.",
    byDefault: 'none',
  },
};
