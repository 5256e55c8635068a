// Writes asg-drain.schema.json and the key tables of docs/configuration.md from the zod schema in dist/.
// With --check it writes nothing, and fails if either is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { z } from 'zod';
import { ANCHOR_KEY, MAX_WORKLOADS, WORKLOAD_NAME, workloadSchema } from '../dist/lambdas/core/config/schema.js';

const SOURCE = 'lambdas/core/config/schema.ts';
const MANUAL = 'docs/configuration.md';

/** Each key is described once, in the doc comment that editors show for the props. */
function readDocComments(node, comments = new Map()) {
  const [comment] = ts.isPropertyAssignment(node) ? ts.getJSDocCommentsAndTags(node) : [];
  if (comment) comments.set(node.name.text, { meaning: comment.comment, byDefault: comment.tags?.[0].comment });
  ts.forEachChild(node, (child) => void readDocComments(child, comments));
  return comments;
}

const comments = readDocComments(
  ts.createSourceFile(SOURCE, readFileSync(SOURCE, 'utf8'), ts.ScriptTarget.Latest, true),
);

function addDescriptions({ properties = {} }) {
  for (const [key, property] of Object.entries(properties)) {
    const { meaning, byDefault } = comments.get(key);
    property.description = byDefault ? `${meaning} Default: ${byDefault}.` : meaning;
    delete property.readOnly;
    addDescriptions(property);
  }
}

const { $schema, ...workload } = z.toJSONSchema(workloadSchema, {
  io: 'input',
  target: 'draft-7',
  unrepresentable: 'any',
});
addDescriptions(workload);

const jsonSchema = {
  $schema,
  title: 'asg-drain.yaml',
  type: 'object',
  required: ['workloads'],
  properties: {
    workloads: {
      description: 'The workloads by name. Tag an Auto Scaling group asg-drain:workload=NAME to give it one.',
      type: 'object',
      minProperties: 1,
      maxProperties: MAX_WORKLOADS,
      propertyNames: { pattern: WORKLOAD_NAME.source },
      additionalProperties: workload,
    },
  },
  patternProperties: { [ANCHOR_KEY.source]: { description: 'A place for YAML anchors. Otherwise ignored.' } },
  additionalProperties: false,
};

const code = (key) => `\`${key}\``;
const table = (header, rows) =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
const row = (key) => [code(key), comments.get(key).meaning, comments.get(key).byDefault ?? ''];

const steps = Object.entries(workload.properties).filter(([, { properties }]) => properties);
const stepKeys = new Set(steps.flatMap(([, { properties }]) => Object.keys(properties)));
function stepsThatTake(key) {
  const names = steps.filter(([, { properties }]) => key in properties).map(([name]) => code(name));
  return names.length === steps.length ? 'all' : names.join(', ');
}

const tables = [
  table(['Workload key', 'Meaning', 'Default'], Object.keys(workload.properties).map(row)),
  table(
    ['Step key', 'Meaning', 'Default', 'Steps'],
    [...stepKeys].map((key) => [...row(key), stepsThatTake(key)]),
  ),
].join('\n\n');

const files = {
  'asg-drain.schema.json': JSON.stringify(jsonSchema),
  [MANUAL]: readFileSync(MANUAL, 'utf8').replace(
    /(?<=<!-- keys: npm run schema -->).*(?=<!-- end of keys -->)/s,
    () => `\n\n${tables}\n\n`,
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
