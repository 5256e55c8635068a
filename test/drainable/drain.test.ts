import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { drainable, NotAdmitted } from '../../drainable';
import { readConfigFile } from '../../infra/config-file';
import { ROOT, eventually, gate, inProcess, launch, send } from './support';

const never = () => new Promise(() => {});

test('a second drain returns the status, runs no part again, and can only shorten the deadline', async () => {
  const { drain, control } = await inProcess();
  const closeIntake = jest.fn();
  drain.add('intake', 'listener', closeIntake);
  const { deadlineAt } = await control.post('/drain', 100);
  expect(await control.post('/drain', 500)).toMatchObject({ code: 200, state: 'DRAINING', deadlineAt });
  expect((await control.post('/drain', 10)).deadlineAt).toBeLessThan(deadlineAt);
  await drain.stop();
  expect(closeIntake).toHaveBeenCalledTimes(1);
});

test.each([
  [{ 'X-Forwarded-For': '127.0.0.1' }, 403],
  [{ Forwarded: 'for=127.0.0.1' }, 403],
  [{ 'X-Real-IP': '127.0.0.1' }, 403],
  [{ Via: '1.1 proxy' }, 403],
  [{ Origin: 'http://localhost' }, 403],
  [{ Host: 'shop.example' }, 403],
  [{ 'X-Drain-Seconds-Left': 'soon' }, 400],
  [{ 'X-Drain-Seconds-Left': '-1' }, 400],
  [{ 'X-Drain-Seconds-Left': '99999999999' }, 400],
])('a request with %j starts no drain', async (headers, status) => {
  const { drain, control } = await inProcess();
  expect(await send(control.port, '/drain', { method: 'POST', headers })).toMatchObject({ status });
  expect((await send(control.port, '/drain')).status).toBe(404);
  expect(drain.status.state).toBe('SERVING');
  await drain.stop();
});

test('bad settings and a port in use are refused with the remedy', async () => {
  expect(() => drainable({ controlPort: 70_000 })).toThrow(/controlPort is 70000.*0 to 65535/);
  expect(() => drainable({ closeSeconds: '5' as any })).toThrow(/closeSeconds is '5'/);
  const { drain, control } = await inProcess();
  expect(() => drain.add('pool' as any, 'db', () => {})).toThrow(/no phase 'pool'.*pools/);
  expect(() => drain.consume({ queueUrl: undefined }, () => {})).toThrow(/queueUrl/);
  const second = drainable({ controlPort: control.port, log() {} });
  await expect(second.listening).rejects.toThrow(/EADDRINUSE.*ASG_DRAIN_CONTROL_PORT/);
  await Promise.all([drain.stop(), second.stop()]);
});

test('phases run in order, and a part that fails or hangs blocks no other', async () => {
  const seen = [];
  const { drain } = await inProcess({ closeSeconds: 1, onEvent: (event) => seen.push(event) });
  const ran = [];
  for (const phase of ['telemetry', 'pools', 'work', 'schedulers', 'intake'] as const)
    drain.add(phase, phase, () => ran.push(phase));
  drain.add('schedulers', 'stuck', never);
  drain.add('pools', 'broken', () => Promise.reject(new Error('no connection')));
  const { clean, timeline } = await drain.stop();
  expect([clean, ran]).toEqual([false, ['intake', 'schedulers', 'work', 'pools', 'telemetry']]);
  expect(timeline.filter(({ error }) => error)).toMatchObject([
    { name: 'stuck', error: expect.stringMatching(/did not end/) },
    { name: 'broken', error: 'no connection' },
  ]);
  expect(seen).toEqual(timeline);
});

test('the app is active while its listeners stop, and once idle it starts no job', async () => {
  const { drain, control } = await inProcess();
  const listener = gate();
  const closePool = jest.fn();
  drain.add('schedulers', 'listener', () => listener.opened);
  drain.add('pools', 'pool', closePool);
  await control.post('/drain');
  expect((await control.status()).active).toBe(1);
  listener.open();
  await eventually(() => drain.status.active === 0);
  await expect(drain.job(() => {})).rejects.toThrow(NotAdmitted);
  expect(closePool).not.toHaveBeenCalled();
  await drain.stop();
});

test('a checkpoint answers when jobs have saved', async () => {
  const { drain, control } = await inProcess();
  const saved = gate();
  const job = drain.job(async (signal) => {
    await once(signal, 'abort');
    await saved.opened;
    throw signal.reason;
  });
  job.catch(() => {});
  const answer = control.post('/checkpoint', 30);
  await eventually(() => drain.status.state === 'DRAINING');
  saved.open();
  expect(await answer).toMatchObject({ code: 200, active: 0, cancelled: 1, unknown: 0 });
  expect((await drain.stop()).clean).toBe(true);
});

test.each([
  ['ignores it', never],
  ['fails to save', (signal) => once(signal, 'abort').then(() => Promise.reject(new Error('disk full')))],
])('a checkpoint fails, with an unknown item, when a job %s', async (_, run) => {
  const { drain, control } = await inProcess({ closeSeconds: 0.1 });
  drain.job(run).catch(() => {});
  expect(await control.post('/checkpoint', 0)).toMatchObject({ code: 500, unknown: 1 });
  expect(await drain.stop()).toMatchObject({ clean: false, unknown: 1 });
});

test.each([
  ['reads aborted', 'cancelled', (signal, told) => told.then(() => signal.aborted)],
  ['swallows the reason', 'cancelled', (signal, told) => told.then(() => signal.throwIfAborted()).catch(() => {})],
  ['listens', 'cancelled', (signal) => new Promise((resolve) => (signal.onabort = resolve))],
  ['swallows an aborted wait', 'cancelled', (signal) => sleep(60_000, null, { signal }).catch(() => {})],
  ['follows a derived signal', 'cancelled', (signal) => once(AbortSignal.any([signal]), 'abort')],
  ['never looks', 'completed', (_, told) => told],
  ['looked only before', 'completed', (signal, told) => signal.aborted || told],
  ['has stopped listening', 'completed', (signal, told) => sleep(0, null, { signal }).then(() => told)],
])('a job that %s, and returns after the abort, is %s', async (_, outcome, run) => {
  const { drain } = await inProcess();
  const told = gate();
  const job = drain.job((signal) => run(signal, told.opened));
  const ended = job.then(
    () => 'completed',
    ({ name }) => name === 'AbortError' && 'cancelled',
  );
  await sleep(1);
  const saved = drain.checkpoint();
  told.open();
  expect([await ended, await saved]).toEqual([outcome, true]);
  expect(await drain.stop()).toMatchObject({ clean: true, [outcome]: 1 });
});

test.each(['api', 'worker'])("the %s example's workloads call the default control port", (name) => {
  const { workloads } = readConfigFile(`${ROOT}/examples/${name}/asg-drain.yaml`);
  expect(workloads[0].stopAdmission.action).toMatchObject({ kind: 'post', path: '/drain', port: 9901 });
});

describe('a real process', () => {
  // Its job ends with a line on stdin.
  const app = (options = '', more = '') => [
    '-e',
    `const drain = require('asg-drain/drainable').drainable(${options});
     drain.add('pools', 'pool', () => console.log('closed'));
     drain.job((signal) => events.once(process.stdin, 'data', { signal }))
       .then(() => console.log('finished'), () => console.log('interrupted'));
     ${more}`,
  ];

  test.concurrent('finishes its work on SIGTERM alone, and exits 0', async () => {
    const { child, control, output, exited } = await launch(app());
    child.kill('SIGTERM');
    await eventually(async () => (await control.status()).state === 'DRAINING');
    child.kill('SIGTERM');
    child.stdin.end('\n');
    expect([await exited, output.stdout]).toEqual([0, 'finished\nclosed\n']);
    expect(JSON.parse(output.stderr.trim().split('\n').at(-1))).toMatchObject({ event: 'stopped', clean: true });
  });

  test.concurrent('stays alive and idle after a drain, and exits 1 when a part fails', async () => {
    const { child, control, exited } = await launch(app('', `drain.add('telemetry', 'x', () => { throw 1; });`));
    await control.post('/drain', 60);
    child.stdin.end('\n');
    await eventually(async () => (await control.status()).active === 0);
    expect(await control.status()).toMatchObject({ state: 'DRAINING', completed: 1 });
    child.kill('SIGTERM');
    expect(await exited).toBe(1);
  });

  test.concurrent('works on past its deadline, and checkpoints as soon as SIGTERM comes', async () => {
    const { child, control, output, exited } = await launch(app());
    await control.post('/drain', 0);
    expect(await control.status()).toMatchObject({ active: 1, cancelled: 0 });
    child.kill('SIGTERM');
    expect([await exited, output.stdout]).toEqual([0, 'interrupted\nclosed\n']);
  });

  test.concurrent('checkpoints when its own grace has passed', async () => {
    const { child, output, exited } = await launch(app('{ graceSeconds: 0.1 }'));
    child.kill('SIGTERM');
    expect([await exited, output.stdout]).toEqual([0, 'interrupted\nclosed\n']);
  });

  test('imports it from ESM and CommonJS, and loads neither the CDK nor an SDK', () => {
    const script = `import { drainable, NotAdmitted } from 'asg-drain/drainable';
      import { createRequire } from 'node:module';
      const require = createRequire(process.cwd() + '/');
      drainable({ controlPort: 0 });
      console.log(JSON.stringify([require('asg-drain/drainable').NotAdmitted === NotAdmitted, Object.keys(require.cache)]));`;
    const [isSame, loaded] = JSON.parse(
      execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT, encoding: 'utf8' }),
    );
    expect(isSame).toBe(true);
    expect(loaded.filter((path) => /aws-cdk|constructs|@aws-sdk|@smithy|bundled-sdk/.test(path))).toEqual([]);
  });
});

test('a higher revision replaces the deadline, and a lower one is ignored', async () => {
  const { drain, control } = await inProcess();
  const tell = async (seconds, revision) => {
    const headers = { 'X-Drain-Seconds-Left': seconds, 'X-Drain-Revision': revision };
    const { status } = await send(control.port, '/drain', { method: 'POST', headers });
    return [status, Math.round((drain.status.deadlineAt - Date.now()) / 100_000) * 100];
  };
  expect(await tell(100, 7)).toEqual([200, 100]);
  expect(await tell(900, 9)).toEqual([200, 900]);
  expect(await tell(100, 7)).toEqual([200, 900]);
  expect(await tell(200, 9)).toEqual([200, 200]);
  expect(await tell(900, 9)).toEqual([200, 200]);
  expect(await tell(900, 'next')).toEqual([400, 200]);
  await drain.stop();
});
