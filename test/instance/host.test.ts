import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { freePort, Host, waitUntilListening } from '../../rehearsal/host';
import { APP, INSTANCE_ID, onInstance, testWith, until } from './harness';

const directory = mkdtempSync(join(tmpdir(), 'host-'));
afterAll(() => rmSync(directory, { recursive: true }));
writeFileSync(join(directory, 'package.json'), JSON.stringify({ scripts: { start: APP } }));

const options = { instanceId: INSTANCE_ID, ports: {}, shutdownGraceSeconds: 1 };

function isAlive(pid: unknown) {
  try {
    return !readFileSync(`/proc/${Number(pid)}/stat`, 'utf8').includes(') Z ');
  } catch {
    return false;
  }
}

test.concurrent(
  'runs a step as the agent does: no HOME, open while a child holds stdout, killed at its timeout',
  onInstance({}, async ({ shell }) => {
    const { stdout } = await shell('echo "${HOME-unset} $AWS_SSM_INSTANCE_ID"; (sleep 0.1; echo late) &');
    expect(stdout).toBe(`unset ${INSTANCE_ID}\nlate\n`);
    expect((await shell('sleep 600 &', 0.2)).exitCode).toBe(137);
  }),
);

testWith('pgrep')(
  'shows a step only the processes and services of its own host',
  onInstance({}, async ({ shell, host }) => {
    // Node 24 names its process MainThread.
    expect((await shell("pgrep -x 'node|MainThread'")).stdout).toBe(`${host.units[0].properties.MainPID}\n`);
    expect((await shell('pgrep -v node')).exitCode).toBe(2);
    expect((await shell('systemctl show -p LoadState --value ssh')).stdout).toBe('not-found\n');
    expect((await shell('docker --version')).stderr).toContain('A rehearsal does not run docker');
  }),
);

testWith('ss')(
  "shows the app on the workload's port",
  onInstance({}, async ({ shell }) => {
    expect((await shell(`ss -Htln '( sport = :8080 )'`)).stdout).toContain('127.0.0.1:8080');
  }),
);

testWith('npm')(
  'judges an app behind npm start by its own exit code',
  onInstance(
    { app: { onTerm: 3 }, unit: { command: 'npm --no-update-notifier start', cwd: directory } },
    async ({ drain }) => {
      expect((await drain()).step.Stop.detail).toBe('The app exited with code 3.');
    },
  ),
);

test.concurrent(
  'shuts down with SIGTERM, then SIGKILL',
  onInstance({ app: { onTerm: 'ignore' } }, async ({ host, signals, events }) => {
    await host.shutDown();
    expect([...new Set(signals())]).toEqual(['SIGTERM', 'SIGKILL']);
    expect(events.find(({ kind }) => kind === 'exited')).toMatchObject({ unit: 'api', signal: 'SIGKILL' });
  }),
);

test.concurrent('tells why an app never listened', async () => {
  const host = await Host.start({ ...options, units: [{ name: 'api', command: 'echo no database >&2; exit 4' }] });
  const listening = waitUntilListening(host, await freePort()).finally(() => host.dispose());
  await expect(listening).rejects.toThrow(/api exited with code 4 .*\nno database/);
});

test.concurrent('names a working directory that does not exist', async () => {
  const units = [{ name: 'api', command: 'true', cwd: join(directory, 'missing') }];
  await expect(Host.start({ ...options, units })).rejects.toThrow(/api could not be started in .*missing/);
});

test.concurrent(
  'leaves no process or file after dispose, not even a detached one',
  onInstance({}, async ({ shell, host }) => {
    const { stdout: detached } = await shell('setsid sleep 600 >/dev/null 2>&1 & echo $!');
    const pids = [detached, host.units[0].properties.MainPID];
    expect(pids.map(isAlive)).toEqual([true, true]);
    await host.dispose();
    expect([...pids.map(isAlive), existsSync(dirname(host.stateDirectory))]).toEqual([false, false, false]);
  }),
);

test.concurrent.each(['SIGINT', 'SIGKILL'] as const)('leaves nothing when its parent gets %s', async (signal) => {
  const contents = `require('./rehearsal/host').Host
    .start(${JSON.stringify({ ...options, units: [{ name: 'api', command: 'env -i sleep 600' }] })})
    .then((host) => console.log(host.units[0].properties.MainPID + ' ' + host.stateDirectory))`;
  const stdin = { contents, resolveDir: PACKAGE_ROOT };
  const { outputFiles } = buildSync({ stdin, bundle: true, platform: 'node', packages: 'external', write: false });
  const parent = spawn(process.execPath, ['-e', outputFiles[0].text], { cwd: PACKAGE_ROOT });
  const [pid, stateDirectory] = String(await once(parent.stdout, 'data')).split(' ');
  expect(isAlive(pid)).toBe(true);
  parent.kill(signal);
  await until(() => !existsSync(dirname(stateDirectory)));
  expect(isAlive(pid)).toBe(false);
});

test.concurrent(
  "keeps a step's request from a port that is not the rehearsal's",
  onInstance({ workload: { activeWork: { run: 'echo 0' } }, others: { stranger: {} } }, async ({ apps, shell }) => {
    const { exitCode } = await shell(`curl -H 'X-Drain-Seconds-Left: 1' http://127.0.0.1:${apps.stranger.port}/drain`);
    expect([exitCode, await apps.stranger.calls('/drain')]).toEqual([7, []]);
  }),
);
