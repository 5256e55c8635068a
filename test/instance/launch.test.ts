import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ENDPOINTS, faultsOf, onInstance } from './harness';

test.concurrent(
  'sets a fresh instance up in order, once, and is ready only when its check works',
  onInstance(
    {
      workload: {
        launch: { setUp: [{ run: 'echo one >>log' }, { run: 'echo two >>log' }], ready: { run: 'test -e warm' } },
      },
    },
    async ({ launch, write, directory, history }) => {
      expect((await launch({ sliceUntil: 0 })).status.WaitForReady).toBe('waiting');
      write('warm', '');
      expect(await launch()).toMatchObject({ finished: true, status: { SetUp_2: 'ok', WaitForReady: 'ok' } });
      expect(readFileSync(join(directory, 'log'), 'utf8')).toBe('one\ntwo\n');
      expect(history()).toEqual([]);
    },
  ),
);

test.concurrent(
  'starts nothing after a set-up that fails',
  onInstance(
    { workload: { launch: { setUp: { run: 'exit 3' } } }, unit: { enabled: false } },
    async ({ launch, events }) => {
      const report = await launch();
      expect(faultsOf(report)).toEqual(['SetUp failed: The command exited with code 3.']);
      expect(report).toMatchObject({ finished: true, status: { Start: 'skipped', WaitForReady: 'skipped' } });
      expect(events).toEqual([]);
    },
  ),
);

test.concurrent.each([
  [{}, 'ok'],
  [{ service: undefined, container: 'api' }, 'expired'],
])('a port that hangs up makes %j %s', (keys, status) =>
  onInstance({ workload: { launch: {}, ...keys }, app: { hangsUp: true } }, async ({ launch }) => {
    expect((await launch({ workUntil: 0 })).status.WaitForReady).toBe(status);
  })(),
);

test.concurrent(
  'is not ready while its port refuses connections',
  onInstance({ workload: { launch: {} }, unit: { enabled: false, command: 'sleep 60' } }, async ({ launch }) => {
    expect(faultsOf(await launch({ workUntil: 0 }))).toEqual([
      'WaitForReady expired: Nothing accepts connections on port 8080.',
    ]);
  }),
);

test.concurrent(
  'undoes a drain, whose late commands then do nothing',
  onInstance({ unit: { restart: 'always', triggeredBy: 'api.socket' } }, async ({ drain, launch, ...instance }) => {
    expect(faultsOf(await drain())).toEqual([]);
    expect(faultsOf(await launch())).toEqual([]);
    expect((await drain({ fence: 2 })).steps).toEqual([]);
    expect(instance.marked()).toBe(false);
    expect(instance.host.units[0].properties).toMatchObject({ ActiveState: 'active', Restart: 'always' });
    expect(existsSync(join(instance.host.unitDirectory, 'asg-drain.target'))).toBe(false);
    await instance.shell('systemctl stop api');
    expect(['activating', 'active']).toContain(instance.host.units[0].state);
  }),
);

test.concurrent(
  'restarts an app that was told to drain and still runs',
  onInstance({ app: { active: '1' } }, async ({ drain, launch, calls, history }) => {
    await drain({ mode: 'keep', workUntil: 0 });
    expect(faultsOf(await launch())).toEqual([]);
    expect(history()).toEqual(['api SIGTERM', 'api exited', 'api started']);
    expect(await calls('/drain')).toEqual([]);
  }),
);

test.concurrent(
  'after a boot, restores a container and starts the services in reverse order',
  onInstance(
    {
      workload: {
        service: undefined,
        port: undefined,
        services: [
          { container: 'api', port: 8080, ...ENDPOINTS },
          { service: 'db@*', activeWork: { run: 'echo 0' } },
        ],
      },
      unit: { restart: 'always' },
      others: { 'db@1': { unit: { enabled: false } }, 'db@2': { unit: { enabled: false } } },
    },
    async ({ drain, launch, host, shell, events }) => {
      await shell('systemctl start db@1');
      await drain();
      await host.shutDown();
      events.length = 0;
      await host.boot();
      expect(events).toEqual([]);
      expect(faultsOf(await launch())).toEqual([]);
      expect(events.map(({ unit, kind }) => `${unit} ${kind}`)).toEqual(['db@1 started', 'api started']);
      expect(host.units[0].properties.Restart).toBe('always');
    },
  ),
);

test.concurrent(
  'keeps the node in maintenance until the app is ready',
  onInstance(
    { workload: { consul: {}, launch: { ready: { run: 'test -e warm' } } }, others: { consul: { port: 8500 } } },
    async ({ launch, write, apps }) => {
      const asked = async () => JSON.parse(await apps.consul.call('/calls')).map(({ url }) => url.split('?')[1]);
      await launch({ sliceUntil: 0 });
      expect(await asked()).toEqual(['enable=true&reason=asg-drain']);
      write('warm', '');
      expect((await launch()).status.JoinConsul).toBe('ok');
      expect((await asked()).at(-1)).toBe('enable=false');
    },
  ),
);
