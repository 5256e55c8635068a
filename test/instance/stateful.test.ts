import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { faultsOf, type Instance, onInstance, until, VOLUME } from './harness';

const disk = { volumeId: VOLUME.id, directory: mkdtempSync(join(tmpdir(), 'asg-drain-disk-')) };
afterAll(() => rmSync(disk.directory, { recursive: true }));

const STATEFUL = { preset: 'stateful', volume: { mount: '/var/lib/my data/' } };

test.concurrent(
  'holds the stop until it is safe, then hands over in order and unmounts',
  onInstance(
    {
      disk,
      workload: {
        ...STATEFUL,
        safeToStop: { run: 'test -e safe' },
        ...Object.fromEntries(
          ['releaseLock', 'checkpoint', 'stopWrites', 'stepDown'].map((name) => [name, { post: `/${name}` }]),
        ),
      },
    },
    async ({ drain, write, events }) => {
      expect((await drain({ sliceUntil: 0 })).steps.at(-1)).toMatchObject({ name: 'SafeToStop', status: 'waiting' });
      write('safe', '');
      const { steps } = await drain();
      expect(steps.flatMap(({ name, status }) => (status === 'ok' ? name : [])).join(' ')).toMatch(
        /WaitForIdle SafeToStop StepDown StopWrites Checkpoint ReleaseLock Stop Unmount$/,
      );
      expect(events.map(({ kind }) => kind)).toEqual(['mounted', 'started', 'signalled', 'exited', 'unmounted']);
      expect(steps.at(-1).detail).toBe(VOLUME.id);
    },
  ),
);

test.concurrent(
  'keeps the app and its volume when it is never safe to stop',
  onInstance({ disk, workload: { ...STATEFUL, safeToStop: { run: 'false' } } }, async ({ drain, events }) => {
    const { status } = await drain({ mode: 'keep', workUntil: 0 });
    expect(status).toMatchObject({ SafeToStop: 'expired', Stop: 'skipped', Unmount: 'skipped' });
    expect(events.map(({ kind }) => kind)).toEqual(['mounted', 'started']);
  }),
);

test.concurrent(
  'does not call a busy volume unmounted',
  onInstance({ disk, workload: { ...STATEFUL, deadline: '20s' }, others: { reader: {} } }, async ({ drain }) => {
    expect(faultsOf(await drain())).toEqual([expect.stringMatching(/^Unmount failed: .* is busy/)]);
  }),
);

test.concurrent(
  'does not call a volume unmounted when nothing was at its path',
  onInstance({ workload: STATEFUL }, async ({ drain, host }) => {
    host.attachDisk(VOLUME.id, disk.directory);
    expect(faultsOf(await drain())).toEqual([expect.stringMatching(/^Unmount failed: Nothing was .* volume.mount/)]);
  }),
);

test.concurrent(
  'accepts a volume that the stop of the app unmounted',
  onInstance(
    { disk, workload: { ...STATEFUL, afterStop: { run: 'umount "/var/lib/my data"' } } },
    async ({ drain }) => {
      expect((await drain()).status).toMatchObject({ AfterStop: 'ok', Unmount: 'ok' });
    },
  ),
);

test.concurrent.each([{ xen: false }, { xen: true }])('mounts its volume, then restarts an early app (%j)', (options) =>
  onInstance({ workload: STATEFUL }, async ({ launch, host, events }) => {
    host.attachDisk('vol-0123456789abcdef', disk.directory);
    expect((await launch({ sliceUntil: 0 })).status.MountVolume).toBe('waiting');
    host.attachDisk(VOLUME.id, disk.directory, options);
    expect(faultsOf(await launch())).toEqual([]);
    expect(events.map(({ kind }) => kind)).toEqual(['started', 'mounted', 'signalled', 'exited', 'started']);
    expect(events[1]).toMatchObject({ volumeId: VOLUME.id });
    const file = join(host.stateDirectory, 'volume.json');
    expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(VOLUME);
    expect(statSync(file).mode & 0o777).toBe(0o644);
  })(),
);

test.concurrent(
  'refuses a blank volume, and then lets it go',
  onInstance({ workload: STATEFUL, unit: { enabled: false } }, async ({ launch, drain, host, events }) => {
    host.attachDisk(VOLUME.id, disk.directory, { blank: true });
    expect(faultsOf(await launch())).toEqual([
      expect.stringMatching(/^MountVolume failed: No file system .* never formats/),
    ]);
    expect(events).toEqual([]);
    expect((await drain({ drain: 9 })).status.Unmount).toBe('ok');
  }),
);

test.concurrent(
  'refuses a mount point that holds another volume',
  onInstance(
    { workload: STATEFUL, unit: { enabled: false }, disk: { ...disk, volumeId: 'vol-11111111' } },
    async ({ launch, host }) => {
      host.attachDisk(VOLUME.id, disk.directory);
      expect(faultsOf(await launch())).toEqual([
        expect.stringMatching(/^MountVolume failed: \/dev\/nvme1n1 is mounted at/),
      ]);
    },
  ),
);

test.concurrent(
  'gives a checkpoint only its share of a shortened drain',
  onInstance(
    { workload: { preset: 'stateful', checkpoint: { run: 'echo $ASG_DRAIN_SECONDS_LEFT >left', timeout: '90s' } } },
    async ({ drain, directory }) => {
      expect(faultsOf(await drain({ workUntil: 0, finishBy: 40_000 }))).toEqual([]);
      const seconds = Number(readFileSync(join(directory, 'left'), 'utf8'));
      expect(seconds).toBeGreaterThan(10);
      expect(seconds).toBeLessThanOrEqual(30);
    },
  ),
);

test.concurrent(
  'gives a checkpoint with no timeout half of the unused time for work, and takes it back when the deadline moves',
  onInstance(
    {
      // So short a deadline reserves 1 s for the checkpoint.
      workload: {
        preset: 'stateful',
        deadline: '20s',
        checkpoint: { run: 'echo $ASG_DRAIN_SECONDS_LEFT >told; mv told left; sleep 600' },
        stop: { timeout: '5s' },
        flushLogs: { run: 'true' },
      },
    },
    async ({ drain, directory }) => {
      const first = drain({ workUntil: 1_000_000, finishBy: 1_100_000 });
      await until(() => existsSync(join(directory, 'left')));
      const seconds = Number(readFileSync(join(directory, 'left'), 'utf8'));
      expect(seconds).toBeGreaterThan(480);
      expect(seconds).toBeLessThan(505);
      // As after `finish`, which leaves the reserves whole.
      const report = await drain({ fence: 2, workUntil: 0, finishBy: 100_000 });
      await first;
      expect(faultsOf(report)).toEqual(['Checkpoint failed: It was cut short, because the deadline moved.']);
      expect(report.status.Stop).toBe('ok');
    },
  ),
);

test.concurrent.each([{ run: 'touch begun; sleep 600' }, { get: '/active' }])(
  'cuts a running checkpoint short when the deadline moves, and still stops cleanly (%j)',
  (action) =>
    onInstance(
      {
        app: { active: 'hang' },
        workload: {
          preset: 'stateful',
          deadline: '2h',
          checkpoint: { ...action, timeout: '2m' },
          stop: { timeout: '1h' },
        },
      },
      async ({ drain, directory, calls }) => {
        const first = drain({ finishBy: 7_200_000 });
        await until(async () => existsSync(join(directory, 'begun')) || (await calls('/active')).length > 0);
        const report = await drain({ fence: 2, workUntil: 0, finishBy: 20_000 });
        await first;
        expect(faultsOf(report)).toEqual(['Checkpoint failed: It was cut short, because the deadline moved.']);
        expect(report.status.Stop).toBe('ok');
      },
    )(),
);

async function reboot({ host, events }: Instance, whileOff = () => {}) {
  await host.shutDown();
  whileOff();
  events.length = 0;
  await host.boot();
  return events.map(({ kind }) => kind);
}

const APPS = {
  'a unit': {},
  'a pattern of units': { service: 'ap[i].service' },
  'a container': { service: undefined, container: 'api' },
};

for (const [app, keys] of Object.entries(APPS)) {
  const launched = (body: (instance: Instance) => Promise<void>, options = {}) =>
    onInstance({ workload: { ...STATEFUL, ...keys }, unit: { restart: 'always' } }, async (instance) => {
      instance.host.attachDisk(VOLUME.id, disk.directory, options);
      expect(faultsOf(await instance.launch())).toEqual([]);
      await body(instance);
    });

  test.concurrent(
    `after a reboot, ${app} starts on its volume, which a drain can still unmount`,
    launched(async (instance) => {
      expect(await reboot(instance)).toEqual(['mounted', 'started']);
      expect(JSON.parse(readFileSync(join(instance.host.stateDirectory, 'volume.json'), 'utf8'))).toEqual(VOLUME);
      expect((await instance.drain({ drain: 3 })).step.Unmount).toMatchObject({ status: 'ok', detail: VOLUME.id });
    }),
  );

  test.concurrent(
    `after a reboot, ${app} does not start on another volume with the same device name`,
    launched(
      async (instance) => {
        const swap = () => {
          instance.host.detachDisk(VOLUME.id);
          instance.host.attachDisk('vol-11111111', disk.directory, { xen: true });
        };
        expect(await reboot(instance, swap)).toEqual([]);
      },
      { xen: true },
    ),
  );

  test.concurrent(
    `after a drain, a boot neither mounts the volume nor starts ${app}, until the next launch`,
    launched(async (instance) => {
      expect(faultsOf(await instance.drain({ drain: 3 }))).toEqual([]);
      expect(existsSync(join(instance.host.bootUnitDirectory, 'docker.service.d/asg-drain-volume.conf'))).toBe(false);
      expect(await reboot(instance)).toEqual([]);
      expect(faultsOf(await instance.launch({ drain: 4 }))).toEqual([]);
      expect(await reboot(instance)).toEqual(['mounted', 'started']);
    }),
  );
}

test.concurrent(
  'does not finish a launch that cannot prepare for a reboot',
  onInstance({ workload: STATEFUL, unit: { enabled: false } }, async ({ launch, host, write }) => {
    host.attachDisk(VOLUME.id, disk.directory);
    write('boot-units', 'a file, where a folder belongs');
    expect(faultsOf(await launch({ workUntil: 0 }))).toEqual([
      expect.stringMatching(/^MountVolume expired: The mount could not be prepared for a reboot/),
    ]);
  }),
);
