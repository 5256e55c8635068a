/** Requests, commands and answers in the PowerShell documents, and the script for a drain by hand. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort } from '../../../rehearsal/host';
import { PWSH_ENVIRONMENT } from '../../../rehearsal/windows-host';
import { parseInspection } from '../../../ssm-documents/inspection';
import { renderDocument } from '../../../ssm-documents/render';
import { renderSurvey } from '../../../ssm-documents/windows';
import { ENDPOINTS, faultsOf, until, workloadOf } from '../../instance/harness';
import { folderWith, run } from '../../support/cli';
import { describeWith } from '../support/tools';
import { onWindows, runPowerShell, sourceOf } from './harness';

const isAlive = (pid: string) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));

describeWith(['pwsh', 'openssl'], 'actions under PowerShell', ({ pwsh, openssl }) => {
  test.concurrent(
    "a command's text stays text, in a document that has to be packed, and its exit code is ours to judge",
    async () => {
      const file = join(folderWith(), 'out');
      const words = `é ’ “ " \\ \` $(exit 1) {{ orders }} 😀`;
      const write = `[IO.File]::WriteAllText('${file}', @'\n${words}\n'@)\n# ${'x'.repeat(20_000)}`;
      const workload = {
        checkpoint: { run: `${write}\nsh -c 'exit 7'`, exitCodes: [7] },
        afterStop: { run: "Get-Item /absent; 'went on'" },
        flushLogs: { run: 'exit 168' },
      };
      expect(JSON.stringify(renderDocument(workloadOf({ platform: 'windows', ...workload })))).toContain(
        'DeflateStream',
      );
      await onWindows(pwsh, { workload }, async ({ drain }) => {
        const report = await drain();
        expect(faultsOf(report)).toEqual([
          'AfterStop failed: The command exited with code 1.',
          'FlushLogs failed: The command exited with code 168.',
        ]);
        expect([readFileSync(file, 'utf8'), report.exitCode]).toEqual([words, 1]);
        expect(report.stderr).not.toContain('went on\n');
        expect(report.stdout + report.stderr).not.toMatch(/[^ -~\n\t]/);
      });
    },
  );

  test.concurrent(
    'an earlier deadline cuts a command short, and ends its whole tree, but not what another has left',
    async () => {
      const [left, orphan] = ['left', 'orphan'].map((name) => join(folderWith(), name));
      const detach = (file: string) => `sh -c 'sleep 200 & echo $! > ${file}'`;
      const workload = {
        markDraining: { run: detach(left), timeout: '1m' },
        checkpoint: { run: `${detach(orphan)}; sleep 200`, timeout: '150s' },
      };
      await onWindows(pwsh, { workload }, async ({ drain }) => {
        const first = drain();
        await until(() => existsSync(orphan) && readFileSync(orphan, 'utf8'));
        const pids = [left, orphan].map((file) => readFileSync(file, 'utf8').trim());
        try {
          expect(pids.map(isAlive)).toEqual([true, true]);
          await drain({ workUntil: 0, finishBy: 12_000, sliceUntil: 0 });
          expect((await first).step.Checkpoint.detail).toBe('It was cut short, because the deadline moved.');
          expect(pids.map(isAlive)).toEqual([true, false]);
        } finally {
          pids.filter(isAlive).forEach((pid) => process.kill(Number(pid)));
        }
      });
    },
  );

  test.concurrent(
    'requests carry their headers, also over TLS, are repeated when time moves, and end at their timeout',
    async () => {
      const folder = folderWith({ token: '\uFEFFBearer secret\r\nmore' });
      const make =
        'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=other -keyout key -out cert';
      spawnSync(openssl, make.split(' '), { cwd: folder });
      const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name), 'utf8'));
      const tls = { key, cert, port: await freePort() };
      const status = JSON.stringify({ active: 2, completed: 5, cancelled: 1, unknown: 0, build: [{ id: '1.2' }] });
      const workload = {
        version: { get: '/status', field: 'build.0.id', timeout: '30s' },
        stopAdmission: {
          post: '/drain',
          https: true,
          port: 8443,
          headerFiles: { Authorization: join(folder, 'token') },
        },
        activeWork: { get: '/status', field: 'active' },
        items: { get: '/status' },
        lastCall: { post: '/last call', before: '2m' },
        stepDown: { get: '/endless' },
        checkpoint: { get: '/hold', timeout: '1s' },
      };
      const setup = { workload, services: { api: { app: { tls, status, onTerm: '1' } } }, ports: { 8443: tls.port } };
      await onWindows(pwsh, setup, async ({ drain, calls }) => {
        await drain({ workUntil: 900_000, finishBy: 999_000, sliceUntil: 0 });
        await drain({ workUntil: 100_000, finishBy: 999_000, sliceUntil: 0 });
        const [early, late] = await calls('/drain');
        expect(early).toMatchObject({ method: 'POST', token: 'Bearer secret', revision: '1' });
        expect([early.secondsLeft > 800, late.secondsLeft <= 100]).toEqual([true, true]);
        expect(await calls('/last%20call')).toHaveLength(1);
        const report = await drain({ workUntil: 0 });
        expect(faultsOf(report)).toEqual([
          'WaitForIdle expired: Active work is still 2.',
          'StepDown failed: The answer to GET /endless is too large.',
          'Checkpoint failed: GET /hold did not answer within 1 s.',
          'Stop failed: The app exited with code 1.',
        ]);
        expect(report).toMatchObject({ version: '1.2', items: { completed: 5, cancelled: 1, unknown: 2 } });
      });
    },
  );

  test.concurrent('only a true zero is idle', async () => {
    const metrics = '# HELP jobs\njobs{queue="a",x="}"} 2\r\njobs{queue="b"} 0.5 17\njobs_total 9\n';
    const cases = [
      ...[
        [' 0\r\n', 0],
        ['0.0e5', 0],
        ['007', 7],
        ['0.01', 1],
        ['1e-999', 1],
        ['1e999', 999999999],
      ].map(([answer, count]) => [{}, answer, count]),
      ...['', '-1', 'NaN', '0 0', '0x0', '٠', 'false'].map((answer) => [{}, answer, /is not a count/]),
      [{ field: 'a.b' }, '{"a":{"b":0}}', 0],
      [{ field: '0.n' }, '[{"n":"3"}]', 3],
      [{ field: 'a' }, '{"a":false}', /is not a count/],
      ...['{"A":0}', '{"a":null}', '{"a":[0]}', '{"a":{}}', '0'].map((answer) => [{ field: 'a' }, answer, /no value/]),
      [{ field: 'a.Length' }, '{"a":[]}', /no value/],
      ...['{"a":0', '<html>', '{"a":0} x'].map((answer) => [{ field: 'a' }, answer, /not JSON/]),
      [{ field: 'a' }, '', /not JSON|no value/],
      [{ metric: 'jobs' }, metrics, 3],
      [{ metric: 'jobs{queue="b"}' }, metrics, 1],
      [{ metric: 'jobs{queue="B"}' }, metrics, /no metric/],
      [{ metric: 'jobs' }, 'jobs NaN', /not a count/],
      [{ metric: 'jobs' }, 'jobs{a="1" 0', /not a count/],
      [{ metric: 'jobs' }, 'jobs 0\njobs 0', /twice/],
    ];
    const { stdout } = await runPowerShell(pwsh, [
      ...['library/time', 'library/output', 'probes/answer'].map(sourceOf),
      `$cases = ConvertFrom-Json @'\n${JSON.stringify(cases.map(([probe, answer]) => ({ probe, answer })))}\n'@`,
      'foreach ($case in $cases) { try { ConvertTo-Count (Read-Value $case.probe $case.answer) } catch { Get-Problem $_ } }',
    ]);
    const expected = cases.map(([, , result]) =>
      typeof result === 'number' ? `${result}` : expect.stringMatching(result as RegExp),
    );
    expect(stdout.trimEnd().split('\n')).toEqual(expected);
  });

  test.concurrent("the survey finds IIS by its listeners in HTTP.sys, and a wrapper's app by its child", async () => {
    const service = (Name: string, ProcessId: number, PathName: string) => ({
      Name,
      ProcessId,
      PathName,
      State: 'Running',
    });
    const listener = (OwningProcess: number, LocalPort: number, LocalAddress = '::') => ({
      OwningProcess,
      LocalPort,
      LocalAddress,
    });
    const host = {
      services: [
        service('WAS', 10, 'C:\\Windows\\system32\\svchost.exe -k iissvcs'),
        service('Dnscache', 11, 'c:\\windows\\system32\\svchost.exe'),
        service('AmazonSSMAgent', 12, '"C:\\Program Files\\Amazon\\SSM\\amazon-ssm-agent.exe"'),
        service('Orders', 13, '"C:\\orders\\winsw.exe"'),
      ],
      processes: [{ ProcessId: 14, ParentProcessId: 13 }],
      listeners: [listener(4, 80), listener(4, 445), listener(14, 9901, '127.0.0.1'), listener(11, 53)],
    };
    const lines = renderSurvey().split('\n');
    const { stdout } = await runPowerShell(pwsh, [
      ...lines.slice(0, -1),
      `$env:SystemRoot = 'C:\\Windows'; $known = ConvertFrom-Json '${JSON.stringify(host)}'`,
      'function Get-ScmService { $known.services }; function Get-CimInstance { $known.processes }; function Get-NetTCPConnection { $known.listeners }',
      lines.at(-1),
    ]);
    expect(parseInspection(0, [stdout]).apps).toMatchObject([
      { name: 'WAS', listeners: [{ port: 80, reach: 'outward' }] },
      { name: 'Orders', listeners: [{ port: 9901, reach: 'local' }] },
    ]);
  });

  test.concurrent('the script of a workload whose stop is a run drains a real app, with no stand-in', async () => {
    const [port, cwd] = [await freePort(), folderWith()];
    const env = { ...process.env, PORT: String(port), SETTINGS: '{"active":"1"}' };
    const app = spawn(process.execPath, [join(__dirname, '../../instance/app.js')], { env, stdio: 'ignore' });
    const exited = once(app, 'exit');
    const ask = (path: string) => fetch(`http://127.0.0.1:${port}${path}`).then((response) => response.text());
    try {
      const stop = { run: `Stop-Process -Id ${app.pid}` };
      writeFileSync(
        join(cwd, 'asg-drain.yaml'),
        JSON.stringify({ workloads: { api: { platform: 'windows', port, ...ENDPOINTS, stop } } }),
      );
      writeFileSync(join(cwd, 'drain.ps1'), (await run(['script'], { cwd })).stdout);
      await until(() => ask('/active').catch(() => ''));
      const script = async (input: string, ...args: string[]) => {
        const child = spawn(pwsh, ['-NoProfile', '-File', 'drain.ps1', ...args], {
          cwd,
          env: { PATH: process.env.PATH, HOME: cwd, ...PWSH_ENVIRONMENT },
        });
        child.stdin.end(input);
        const [stdout, stderr, [code]] = await Promise.all([
          text(child.stdout),
          text(child.stderr),
          once(child, 'close'),
        ]);
        return { stdout, stderr, code };
      };

      expect(await script('n\n')).toMatchObject({ code: 1, stdout: expect.stringContaining(`It runs: ${stop.run}`) });
      expect(await script('')).toMatchObject({ code: 2, stderr: expect.stringContaining('Pass -Yes') });
      expect(await script('', '-Force')).toMatchObject({ code: 2, stderr: expect.stringContaining('Usage') });
      expect(await ask('/calls')).not.toContain('/drain');

      const draining = script('', '-Yes');
      await until(async () => /drain.*active/.test(await ask('/calls')));
      await ask('/set/active?0');
      expect(await draining).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/WaitForIdle +ok[^]*Stop +ok *\ndrained\n$/),
      });
      await exited;
    } finally {
      app.kill('SIGKILL');
    }
  });
});
