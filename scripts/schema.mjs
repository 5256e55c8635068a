// Writes asg-drain.schema.json and the key tables of docs/reference/configuration.md from the zod schema in dist/.
// With --check it writes nothing, and fails if either is out of date.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { z } from 'zod';
import { AGENTS } from '../dist/config/agents/index.js';
import { spellDuration } from '../dist/lambdas/core/duration.js';
import { keysAt } from '../dist/config/keys-at.js';
import { PRESET_NAMES, PRESETS } from '../dist/config/presets/index.js';
import { ANCHOR_KEY, MAX_WORKLOADS, WORKLOAD_NAME, workloadSchema } from '../dist/config/schema.js';
import { SECTIONS } from '../dist/config/sections.js';

const LOG_AGENTS = 'ssm-documents/linux/log-agents';
const SOURCES = [
  ...['schema', 'service-keys', 'step-keys', 'connections', 'lifecycle-keys', 'network', 'allow'].map(
    (name) => `config/${name}`,
  ),
  'config/agents/index',
  'config/agents/consul',
  ...readdirSync(LOG_AGENTS, { recursive: true })
    .filter((file) => file.endsWith('index.ts'))
    .map((file) => `${LOG_AGENTS}/${file.replaceAll('\\', '/').replace(/\.ts$/, '')}`),
  'lambdas/traffic/sources',
];
const MANUAL = 'docs/reference/configuration.md';

/** Each exported map of keys, by its name. */
const keyMaps = {};
/** Each key is described once, in the doc comment that editors show for the props. By the key's schema. */
const comments = new Map();

function readDocComments(node) {
  const [comment] =
    ts.isObjectLiteralElement(node) && ts.isObjectLiteralExpression(node.parent)
      ? ts.getJSDocCommentsAndTags(node)
      : [];
  if (comment) {
    const map = ts.findAncestor(node, ts.isVariableDeclaration).name.text;
    // The lists of agents and of traffic sources each add keys to a workload. A log agent declares its own.
    const keys = AGENTS[map]?.schema.shape ?? keyMaps[map.endsWith('Keys') ? map : 'workloadKeys'];
    const schema = keys[node.name.text];
    comments.set(schema, { meaning: comment.comment.replaceAll('\n', ' '), byDefault: comment.tags?.[0].comment });
  }
  ts.forEachChild(node, readDocComments);
}

for (const source of SOURCES) {
  Object.assign(keyMaps, await import(`../dist/${source}.js`));
  readDocComments(ts.createSourceFile(source, readFileSync(`${source}.ts`, 'utf8'), ts.ScriptTarget.Latest, true));
}

const code = (key) => `\`${key}\``;
const listOf = (words, type) => new Intl.ListFormat('en-GB', { type }).format(words);

// The presets' names and deadlines come from their list, so that no doc comment repeats them.
comments.get(keyMaps.serviceKeys.preset).meaning += ` One of ${listOf(PRESET_NAMES.map(code), 'disjunction')}.`;
const deadlineOf = (name) => PRESETS[name].deadlineSeconds;
comments.get(keyMaps.workloadKeys.deadline).byDefault = [...new Set(PRESET_NAMES.map(deadlineOf))]
  .map(
    (seconds) => `${spellDuration(seconds)} for ${listOf(PRESET_NAMES.filter((name) => deadlineOf(name) === seconds))}`,
  )
  .join('; ');

for (const [key, schema] of Object.entries(keyMaps.allowLists)) {
  const what = PRESET_NAMES.includes(key)
    ? `The clusters that a team's ${code(key)} workload`
    : `The ids that a team's ${code(key)}`;
  comments.set(schema, { meaning: `${what} may name.`, byDefault: 'none' });
}

for (const [schema, { meaning, byDefault }] of comments) {
  z.globalRegistry.add(schema, { description: byDefault ? `${meaning} Default: ${byDefault}.` : meaning });
}

const options = {
  io: 'input',
  target: 'draft-7',
  unrepresentable: 'any',
  override: ({ jsonSchema }) => delete jsonSchema.readOnly,
};
const { $schema, definitions, ...workload } = z.toJSONSchema(workloadSchema, { ...options, reused: 'ref' });

const jsonSchema = {
  $schema,
  title: 'asg-drain.yaml',
  type: 'object',
  anyOf: [
    { required: ['allow'] },
    { required: ['workloads'], properties: { workloads: { type: 'object', minProperties: 1 } } },
  ],
  properties: {
    workloads: {
      description: 'The workloads by name. Tag an Auto Scaling group asg-drain:workload=NAME to give it one.',
      type: 'object',
      maxProperties: MAX_WORKLOADS,
      propertyNames: { pattern: WORKLOAD_NAME.source },
      additionalProperties: workload,
    },
    ...Object.fromEntries(
      Object.entries(SECTIONS).map(([key, { schema, meaning }]) => [
        key,
        { ...z.toJSONSchema(schema, options), $schema: undefined, description: meaning },
      ]),
    ),
  },
  patternProperties: { [ANCHOR_KEY.source]: { description: 'A place for YAML anchors. Otherwise ignored.' } },
  additionalProperties: false,
  definitions,
};

const table = (header, rows) =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
const rows = (keys, prefix = '') =>
  Object.entries(keys).map(([key, schema]) => {
    const { meaning, byDefault = '' } = comments.get(schema);
    return [code(prefix + key), meaning, byDefault];
  });

const steps = keysAt([]).filter((name) => keysAt([name]).includes('run'));
function stepsThatTake(key) {
  const without = steps.filter((name) => !keysAt([name]).includes(key));
  if (without.length === 0) return 'all';
  const taking = steps.filter((name) => !without.includes(name));
  return without.length < taking.length ? `all but ${without.map(code).join(', ')}` : taking.map(code).join(', ');
}

const stepKeys = Object.keys(keyMaps.stepKeys);
const withoutStepKeys = (keys) =>
  Object.fromEntries(Object.entries(keys).filter(([key, schema]) => schema !== keyMaps.stepKeys[key]));
const COLUMNS = ['Key', 'Meaning', 'Default'];
/** By the heading under which each stands in the manual. */
const tables = {
  'Workload keys': table(COLUMNS, rows(keyMaps.workloadKeys)),
  'Service keys': table(COLUMNS, rows(keyMaps.serviceKeys)),
  'Step keys': table(
    [...COLUMNS, 'Steps that take it'],
    rows(keyMaps.stepKeys).map((row, index) => [...row, stepsThatTake(stepKeys[index])]),
  ),
  'Keys of Consul and the log agents': table(
    COLUMNS,
    Object.entries(AGENTS).flatMap(([name, { schema }]) => rows(withoutStepKeys(schema.shape), `${name}.`)),
  ),
  'Keys of connections, launch, volume and breaker': table(
    COLUMNS,
    ['connections', 'launch', 'volume', 'breaker'].flatMap((section) => rows(keyMaps[`${section}Keys`], `${section}.`)),
  ),
  'Top-level keys': table(
    COLUMNS,
    Object.entries(SECTIONS).flatMap(([key, { schema, meaning, byDefault }]) =>
      schema.shape ? rows(schema.shape, `${key}.`) : [[code(key), meaning, byDefault]],
    ),
  ),
};
const sections = Object.entries(tables).map(([heading, text]) => `### ${heading}\n\n${text}`);

const files = {
  'asg-drain.schema.json': JSON.stringify(jsonSchema),
  [MANUAL]: readFileSync(MANUAL, 'utf8').replace(
    /(?<=<!-- keys: npm run schema -->).*(?=<!-- end of keys -->)/s,
    () => `\n\n${sections.join('\n\n')}\n\n`,
  ),
};

for (const [filepath, content] of Object.entries(files)) {
  const formatted = await format(content, { ...(await resolveConfig(filepath)), filepath });
  if (!process.argv.includes('--check')) {
    writeFileSync(filepath, formatted);
  } else if (readFileSync(filepath, 'utf8') !== formatted) {
    console.error(`${filepath} is out of date. Run: npm run schema`);
    process.exitCode = 1;
  }
}
