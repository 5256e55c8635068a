import { coloursFor, formatDuration } from '../../cli/output';
import { runNode, scratchFiles } from './support';

const write = scratchFiles();
const cli = (...args: string[]) => runNode(['dist/cli/main.js', ...args], { CI: 'true' });
const api = (keys: string) => write(`workloads:\n  api: { service: api, port: 80, ${keys} }\n`);

test('check draws the budget, with no colour in a pipe', () => {
  const { status, stdout } = cli('check', '--config', api('deadline: 10m'));
  expect(status).toBe(0);
  expect(stdout).toMatch(/█+▒+░+\n +█ work +9m15s/);
  expect(stdout).not.toContain('\x1b');
});

test('check reads asg-drain.yaml by default', () => {
  expect(JSON.parse(cli('check', '--json').stdout).workloads.api).toMatchObject({
    deadlineSeconds: 600,
    defaultResult: 'continue',
    notes: [],
  });
});

test('check notes a default settle that would not fit', () => {
  const notes = (keys: string) => JSON.parse(cli('check', '--json', '--config', api(keys)).stdout).workloads.api.notes;
  expect(notes('deadline: 2m')).toEqual([expect.stringContaining('default settle of an NLB (2m30s).')]);
  expect(notes('deadline: 2m, settle: 10s')).toEqual([]);
});

test('a bad file exits 2, with its problems as data', () => {
  const file = api('deadline: 5');
  const { status, stdout, stderr } = cli('check', '--json', '--config', file);
  expect(status).toBe(2);
  expect(JSON.parse(stdout).errors).toMatchObject([
    { file, line: 2, path: ['workloads', 'api', 'deadline'], found: '5' },
  ]);
  expect(stderr).toContain('needs a unit');
});

test("a file's text cannot control the terminal", () => {
  const { stderr } = cli('check', '--config', api('"\\e[2J\\x9b": 1, preset: "\\u202e\\n\\e]0;x"'));
  expect(stderr.trimEnd().split('\n')).toHaveLength(2);
  expect(stderr.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
});

test.each([['chek'], ['check --confg x'], ['check extra']])('the usage error "%s" exits 2', (line) => {
  const { status, stdout } = cli(...line.split(' '), '--json');
  expect(status).toBe(2);
  expect(JSON.parse(stdout).errors[0].message).toMatch(/^error: /);
});

test('help loads no command, and check does not load the CDK', () => {
  const loadedBy = (command: string) => runNode(['dist/cli/main.js', command], { NODE_DEBUG: 'module' });
  const help = loadedBy('--help');
  expect(help.status).toBe(0);
  expect(help.stderr).toContain('node_modules/commander');
  expect(help.stderr).not.toMatch(/node_modules\/(zod|yaml|aws-cdk-lib|@aws-sdk)/);
  expect(loadedBy('check').stderr).not.toContain('node_modules/aws-cdk-lib');
});

test('a terminal gets colour unless NO_COLOR is set', () => {
  const environment = jest.replaceProperty(process, 'env', {});
  expect(coloursFor({ isTTY: true }).red('x')).not.toBe('x');
  environment.replaceValue({ NO_COLOR: '1' });
  expect(coloursFor({ isTTY: true }).red('x')).toBe('x');
  environment.restore();
});

test('times are shown as exactly as is worth reading', () => {
  expect([0, 240.4, 999.7, 4230, 59_970, 555_000, -1500].map(formatDuration)).toEqual([
    '0s',
    '240ms',
    '1s',
    '4.2s',
    '1m',
    '9m15s',
    '-1.5s',
  ]);
});
