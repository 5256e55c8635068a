import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { inspectWorkloads } from '../../config';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { API, runNode } from './support';

const read = (file: string) => readFileSync(`${PACKAGE_ROOT}/${file}`, 'utf8');
const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read('asg-drain.schema.json')));
const verdicts = (input: unknown) => ({
  editor: validate(input),
  parser: inspectWorkloads(input).problems.length === 0,
});

test('the JSON Schema and the key tables are current', () => {
  expect(runNode(['scripts/schema.mjs', '--check'])).toMatchObject({ status: 0, stderr: '' });
});

test("asg-drain.yaml and the manual's examples are valid", () => {
  const examples = [
    ...['configuration', 'integrations', 'protocol', 'recipes']
      .map((page) => read(`docs/reference/${page}.md`))
      .join('')
      .matchAll(/```yaml\n(.*?)```/gs),
  ].map((match) => match[1]);
  expect(examples).not.toHaveLength(0);
  for (const text of [read('asg-drain.yaml'), ...examples]) {
    expect(verdicts(parse(text, { merge: true }))).toEqual({ editor: true, parser: true });
  }
});

test.each([
  [true, { port: '8080', deadline: '1 hour 30 min', settle: '0.5m', defaultResult: 'abandon' }],
  [true, { stop: { signal: 'SIGINT', timeout: '1m' }, activeWork: { get: '/metrics', metric: 'busy{pool="a"}' } }],
  [true, { targetGroups: ['arn:aws-cn:elasticloadbalancing:cn-north-1:123456789012:targetgroup/a/0123456789abcdef'] }],
  [false, { servce: 'api' }],
  [false, { deadline: 600 }],
  [false, { port: 0 }],
  [false, { preset: 'nomad' }],
  [false, { stop: { signal: 'KILL' } }],
  [false, { flushLogs: { post: '/flush' } }],
])('editor and parser both say %s to %j', (valid, keys) => {
  expect(verdicts({ workloads: { api: { ...API, ...keys } } })).toEqual({ editor: valid, parser: valid });
});
