/** What the PowerShell documents do with Windows' services and connections, beyond the conformance suite. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { parseInspection } from '../../../ssm-documents/inspection';
import { ENDPOINTS, faultsOf, until } from '../../instance/harness';
import { describeWith } from '../support/tools';
import { type Instance, onWindows, type Setup } from './harness';

const RECOVERY = 'reset= INFINITE actions= restart/0//5/run/60000';

async function open(port: number, localAddress = '127.0.0.1') {
  const socket = connect({ port, host: '127.0.0.1', localAddress }).on('error', () => undefined);
  await once(socket, 'connect');
  // The app ends a connection that sends no request within a minute.
  socket.write('GET /hold HTTP/1.1\r\nHost: a\r\n\r\n');
  return socket;
}

describeWith(['pwsh'], 'Windows services under PowerShell', ({ pwsh }) => {
  const check = (name: string, setup: Setup, body: (instance: Instance) => Promise<void>) =>
    test.concurrent(name, () => onWindows(pwsh, setup, body));

  check(
    'an open connection is work until it closes, unless its peer is ignored',
    { workload: { connections: { ignore: ['127.0.1.0/24', '::1'] } } },
    async ({ port, drain, running }) => {
      const [held, ignored] = [await open(port, '127.0.2.1'), await open(port, '127.0.1.9')];
      const { step } = await drain({ sliceUntil: 0 });
      expect(step.WaitForIdle).toMatchObject({
        status: 'waiting',
        detail: `Active work is still 1: 127.0.2.1:${held.localPort}.`,
      });
      held.resetAndDestroy();
      const report = await drain();
      expect([faultsOf(report), report.proofs, running()]).toEqual([[], ['connections'], [false]]);
      ignored.destroy();
    },
  );

  check(
    'a limit on sessions ends the wait',
    { workload: { connections: { sessionLimit: '1s' } } },
    async ({ port, drain }) => {
      const held = await open(port);
      const { proofs, step, samples } = await drain();
      expect([proofs, samples.at(-1)[1]]).toEqual([['session-limit'], 1]);
      expect(step.WaitForIdle.endedAt - step.WaitForIdle.startedAt).toBeGreaterThanOrEqual(1000);
      held.destroy();
    },
  );

  check(
    'a server that is proved by its exit is not clean if it had to be stopped with connections open',
    { workload: { activeWork: 'exit' } },
    async ({ port, drain }) => {
      const held = await open(port);
      expect((await drain({ sliceUntil: 0 })).step.StopAdmission.status).toBe('waiting');
      expect(faultsOf(await drain({ workUntil: 0 }))).toEqual([expect.stringMatching(/^WaitForIdle expired/)]);
      held.destroy();
    },
  );

  check(
    'a port with no listener, a missing service and a refused stop show in an inspection, which writes nothing',
    {
      workload: {
        service: undefined,
        port: undefined,
        services: [
          { service: 'API', port: 8080 },
          { service: 'absent', port: 9 },
        ],
      },
      services: { api: { refusesStop: true } },
    },
    async ({ drain, windows, scm }) => {
      expect(parseInspection(1, [(await drain({ mode: 'inspect' })).stdout]).apps).toMatchObject([
        {
          name: 'API',
          refusesStop: true,
          unitProblem: undefined,
          probeProblem: undefined,
          listeners: [{ kind: 'tcp' }],
        },
        { name: 'absent', unitProblem: 'not-found', probeProblem: expect.stringMatching(/^No listener is visible/) },
      ]);
      expect([existsSync(windows.stateDirectory), scm.commands]).toEqual([false, []]);
    },
  );

  check(
    'a service that crashes in its stop is not restarted, and a launch restores its recovery actions',
    { workload: ENDPOINTS, services: { api: { recovery: RECOVERY, app: { onTerm: 'die' } } } },
    async ({ drain, launch, running, scm, windows }) => {
      const marker = join(windows.stateDirectory, 'draining');
      expect(faultsOf(await drain())).toEqual([
        'Stop failed: The app ended without reporting its stop, as after a crash.',
      ]);
      expect([running(), existsSync(marker)]).toEqual([[false], true]);
      await windows.shutDown();
      await windows.boot();
      expect(faultsOf(await launch())).toEqual([]);
      expect([running(), existsSync(marker), scm.find('api').recovery]).toEqual([[true], false, RECOVERY]);
    },
  );

  check(
    'a restart by a recovery action before the hold makes the drain unclean, though the new run stops cleanly',
    {
      workload: {
        service: undefined,
        port: undefined,
        services: [
          { service: 'api', port: 8080 },
          { service: 'jobs', preset: 'queue-worker' },
        ],
      },
      services: { api: { recovery: RECOVERY }, jobs: { recovery: RECOVERY } },
    },
    async ({ drain, windows, apps }) => {
      await drain({ mode: 'watch' });
      for (const unit of windows.host.units) {
        const firstRun = unit.properties.InvocationID;
        unit.signal('SIGKILL', 'all');
        const answers = () => apps[unit.options.name].call('/active').catch(() => '');
        await until(async () => unit.properties.InvocationID !== firstRun && (await answers()));
      }
      const steps = ['WaitForIdle', 'Stop', 'WaitForIdle_2', 'Stop_2'];
      expect(faultsOf(await drain())).toEqual(
        steps.map((step) => `${step} failed: The app was restarted during the drain.`),
      );
    },
  );

  check(
    'dependent services are stopped first, are judged too, and are started again',
    { services: { api: {}, site: { dependsOn: 'api' }, edge: { dependsOn: 'site', app: { onTerm: '3' } } } },
    async ({ drain, launch, scm, running }) => {
      expect(faultsOf(await drain())).toEqual(['Stop failed: edge, which depends on the app, exited with code 3.']);
      expect([faultsOf(await launch()), running()]).toEqual([[], [true, true, true]]);
      const [stops, starts] = [
        ['edge', 'site', 'api'],
        ['api', 'site', 'edge'],
      ];
      expect(scm.commands).toEqual([
        ...stops.map((name) => `sc stop "${name}"`),
        ...starts.map((name) => `sc start "${name}"`),
      ]);
    },
  );

  check(
    'a service that refuses its stop is killed when its time is up, and stays down',
    { workload: { stop: { timeout: '1s' } }, services: { api: { refusesStop: true, recovery: RECOVERY } } },
    async ({ drain, running, scm }) => {
      expect(faultsOf(await drain())).toEqual([
        'Stop failed: The app did not stop within 1 s, and was killed. api could not be told to stop: it does not accept a stop (error 1052).',
      ]);
      expect([running(), scm.find('api').recovery]).toEqual([[false], 'reset= 0 actions= ""']);
    },
  );

  check(
    'a process that other services share is never killed',
    {
      workload: { stop: { timeout: '1s' } },
      services: { api: { sharesProcessWith: 'dns', app: { onTerm: 'ignore' } }, dns: {} },
    },
    async ({ drain, running }) => {
      expect((await drain()).step.Stop.detail).toMatch(/was not killed, since it shares its process with dns\.$/);
      expect(running()).toEqual([true, true]);
    },
  );

  check(
    'a query that fails ends no wait, and a launch restarts a service that a drain left running',
    { workload: ENDPOINTS, services: { api: { app: { active: '1' } } } },
    async ({ drain, launch, scm, running }) => {
      await drain({ sliceUntil: 0 });
      scm.failingQueries = 1;
      expect((await drain({ sliceUntil: 0 })).step.WaitForIdle).toMatchObject({
        status: 'waiting',
        detail: 'Timed out',
      });
      expect([faultsOf(await launch()), running()]).toEqual([[], [true]]);
      expect(scm.commands).toEqual(['sc stop "api"', 'sc start "api"']);
    },
  );

  check(
    "a checkpoint gets half of the unused time, and the user's own stop is waited for, with no stop control",
    {
      workload: {
        checkpoint: { run: 'exit [int]([int]$env:ASG_DRAIN_SECONDS_LEFT -notin 60..105)' },
        stop: { post: '/exit/0' },
      },
    },
    async ({ drain, scm }) => {
      const report = await drain({ workUntil: 150_000 });
      expect([report.finished, faultsOf(report), scm.commands]).toEqual([true, [], []]);
    },
  );
});
