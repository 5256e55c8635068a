import { coloursFor, formatDuration } from '../../cli/output';
import { FAULTS } from '../../rehearsal/faults';
import { GAME_DAYS } from '../../rehearsal/game-days';
import { TRIGGERS } from '../../rehearsal/game-days/triggers';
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

test('check says how each app will be proved idle', () => {
  const file = write(`workloads:
  found: { service: api }
  listed: { container: web, port: [80, 443], connections: { silence: 20s, sessionLimit: 2m } }
  counted: { service: api, drainable: true }
  exiting: { service: api, activeWork: exit }
  batch: { preset: batch, service: render, activeWork: { run: cat /run/jobs } }
  store: { preset: stateful, service: db }
  tasks: { preset: ecs, cluster: shop }
  both: { services: [{ service: edge, port: 80 }, { service: mailer, preset: queue-worker }] }\n`);
  const { workloads } = JSON.parse(cli('check', '--json', '--config', file).stdout);
  const sentences = Object.keys(workloads).flatMap((name) => workloads[name].proofs.map(({ sentence }) => sentence));
  expect(sentences).toEqual(
    [
      /^api is idle when every request on its listeners .* silent for 1m; if it has no listener, its clean exit/,
      /^web is idle when every request on ports 80, 443 .* silent for 20s, or reached the sessionLimit of 2m\.$/,
      /^api is idle when the field active from GET \/status is 0, after it is told to take no new work\.$/,
      /^api is idle when it exits cleanly, after requests on its listeners are answered and it is told to stop\.$/,
      /^render is stopped the first time that .* is 0, though nothing keeps it from taking new work\.$/,
      /^db has no count .* its clean stop is the proof\.$/,
      /cluster shop reports that its tasks have ended\.$/,
      /^edge is idle when every request on port 80 /,
      /^mailer is idle when it exits cleanly, after it is told to stop\.$/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  const { stdout } = cli('check', '--config', file);
  for (const sentence of sentences) expect(stdout).toContain(sentence);
});

test('check shows that a stop gets the time that is left, unless it has a timeout', () => {
  expect(cli('check', '--config', api('')).stdout).toContain('stop 30s plus what the wait did not use\n');
  expect(cli('check', '--config', api('stop: { timeout: 20s }')).stdout).toContain('stop 20s\n');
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
  expect(help.stderr).toContain('vendor/commander');
  expect(help.stderr).not.toMatch(/(node_modules|vendor)\/(zod|yaml|aws-cdk-lib|@aws-sdk)/);
  expect(loadedBy('check').stderr).not.toContain('node_modules/aws-cdk-lib');
});

test("rehearse's help lists every game day, trigger and fault, and ends with examples and its page", () => {
  const { stdout } = cli('rehearse', '--help');
  const lists = [GAME_DAYS, TRIGGERS, FAULTS].map((choices) => Object.keys(choices).join(', '));
  for (const list of lists) expect(stdout.replace(/\s+/g, ' ').replaceAll(' (default)', '')).toContain(list);
  expect(stdout).toMatch(/\nExamples:\n( {2}asg-drain rehearse .*\n)+\nManual: \/.*rehearsing\.md\n$/);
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
