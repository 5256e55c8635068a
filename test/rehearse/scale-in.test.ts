import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, run, start } from '../support/cli';
import { ownApp, project } from './project';

test.concurrent('a scale-in loses nothing with the coordinator, and real work without it', async () => {
  const { code, json, stderr } = await run(['rehearse', 'scale-in', '--compare', '--json']);
  expect(json).toMatchObject({
    requests: { failed: 0 },
    jobs: { lost: 0, duplicated: 0 },
    drains: [{ outcome: 'drained', result: 'CONTINUE', heartbeats: 0, releaseLagMs: expect.any(Number) }],
  });
  expect(json.jobs.done).toBeGreaterThan(0);
  expect(json.drains[0].awsCalls).toBeGreaterThan(0);
  expect(json.withoutCoordinator.requests.failed).toBeGreaterThan(0);
  expect(json.withoutCoordinator.jobs.lost).toBeGreaterThan(0);
  expect(stderr).toMatch(/waits for its running work/);
  expect(stderr).not.toContain('\u001b');
  expect(code).toBe(0);
});

test.concurrent('an unmodified app is drained, with its own commands once they are allowed', async () => {
  const cwd = project();
  const mark = join(cwd, 'checkpointed');
  const withCommand = project({ more: `    checkpoint: { run: "touch ${mark}" }\n` });

  const refused = await run(ownApp, { cwd: withCommand });
  expect([refused.code, existsSync(mark)]).toEqual([2, false]);
  expect(refused.stderr).toMatch(/touch .*checkpointed[^]*--yes/);

  const { code, json } = await run([...ownApp, '--yes'], { cwd: withCommand });
  expect(json).toMatchObject({ requests: { failed: 0 }, drains: [{ outcome: 'drained' }] });
  expect([code, existsSync(mark)]).toEqual([0, true]);
});

test.concurrent('Ctrl-C under the live view leaves no process and no file behind', async () => {
  const cwd = project();
  const temporary = folderWith();
  const terminal = folderWith({ 'tty.js': 'Object.assign(process.stderr, { isTTY: true, columns: 100 });' });
  const env = { TMPDIR: temporary, TERM: 'xterm', NODE_OPTIONS: `--require ${join(terminal, 'tty.js')}` };
  const { child, ended, says } = start(ownApp, { cwd, env });
  await says(/is Terminating[^]*requests: \d+ sent/);
  child.kill('SIGINT');
  expect((await ended).code).toBe(130);

  const pids = readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n');
  expect(pids).toHaveLength(3);
  const left = () => [
    ...pids.filter((pid) => existsSync(`/proc/${pid}/cwd`)),
    ...readdirSync(temporary).filter((name) => name.startsWith('asg-drain')),
  ];
  while (left().length > 0) await new Promise((resolve) => setTimeout(resolve, 20));
});

test.concurrent.each([
  [['rehearse', 'scale-up'], /no game day "scale-up".*scale-in/],
  [['rehearse', '--fault', 'meteor'], /no fault "meteor".*lost-event.*instance-vanishes/],
  [['rehearse', '--workload', 'shop'], /--app/],
  [[...ownApp, '--workload', 'shoq'], /no workload "shoq".*shop/],
  [['rehearse', '--app', 'echo no database >&2; exit 3'], /exited with code 3[^]*no database/],
  [[...ownApp, '--path', '/missing'], /HTTP 404.*--path/],
])('%j is refused with the remedy', async (args, message) => {
  const { code, stderr } = await run(args, { cwd: project() });
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
});
