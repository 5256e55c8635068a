import { existsSync } from 'node:fs';
import { ENDPOINTS, faultsOf, onInstance, testWith, until, withoutDropIns } from './harness';

const bySignal = { preset: 'queue-worker', port: undefined };
const status = (fields: object) => JSON.stringify({ active: 0, completed: 0, cancelled: 0, unknown: 0, ...fields });
const always = { restart: 'always', restartSeconds: 0 } as const;

for (const [behaviour, app, fault] of [
  ['an exit with 0 as proof', { leavesOn: 'SIGTERM' }],
  ['an exit with 143 as proof', { leavesOn: 'SIGTERM', onTerm: 143 }],
  ['a second SIGTERM that it raises when it has finished as proof', { onTerm: 'raise' }],
  [
    'death by SIGTERM as no proof',
    { onTerm: 'die' },
    'WaitForIdle failed: The app was killed by signal 15 during the drain.',
  ],
] as const) {
  test.concurrent(
    `takes ${behaviour}, and lets systemd restart no worker`,
    onInstance({ workload: bySignal, app, unit: always }, async ({ drain, history }) => {
      expect(faultsOf(await drain())[0]).toBe(fault);
      expect(history()).toEqual(['api SIGTERM', 'api exited']);
    }),
  );
}

test.concurrent(
  'never calls a worker clean that systemd restarted',
  onInstance({ workload: bySignal, unit: always, edit: withoutDropIns }, async ({ drain }) => {
    const report = await drain({ workUntil: 1500 });
    expect(report.status.WaitForIdle).toMatch(/failed|expired/);
    expect(report.stderr).toContain('could not be kept from restarting api');
  }),
);

test.concurrent(
  'never calls a worker clean that crashed while traffic settled, though its next run ends well',
  onInstance({ workload: bySignal, app: { leavesOn: 'SIGTERM' }, unit: always }, async ({ drain, host, call }) => {
    await drain({ settleUntil: 1000, sliceUntil: 0 });
    const [unit] = host.units;
    const firstRun = unit.properties.InvocationID;
    unit.signal('SIGKILL', 'all');
    await until(async () => unit.properties.InvocationID !== firstRun && (await call('/active').catch(() => '')));
    expect(faultsOf(await drain())[0]).toBe('WaitForIdle failed: The app was restarted during the drain.');
  }),
);

test.concurrent(
  "lets a worker outlast its unit's stop timeout, when time is up",
  onInstance(
    { workload: bySignal, app: { active: '1', leavesOn: 'SIGTERM' }, unit: { stopTimeoutSeconds: 0 } },
    async ({ drain, signals, set }) => {
      const draining = drain({ workUntil: 0 });
      await until(() => signals().length === 2);
      await set('active', '0');
      expect(faultsOf(await draining)).toEqual(['WaitForIdle expired: The app has not exited.']);
      expect(signals()).toEqual(['SIGTERM', 'SIGTERM']);
    },
  ),
);

test.concurrent(
  'sends no signal to a worker that will serve again',
  onInstance({ workload: bySignal }, async ({ drain, signals, host }) => {
    expect((await drain({ mode: 'watch' })).status.WaitForIdle).toBe('skipped');
    expect([signals(), existsSync(host.unitDirectory)]).toEqual([[], false]);
  }),
);

test.concurrent(
  'drains a drainable app on its control port, and reports its items',
  onInstance(
    { workload: { drainable: true }, port: 9901, app: { status: status({ active: 2 }) } },
    async ({ drain, call, set }) => {
      await drain({ sliceUntil: 0 });
      const urls = JSON.parse(await call('/calls')).map(({ url }: any) => url);
      expect(urls).toEqual(['/unready', '/drain', '/status']);
      await set('status', status({ completed: 5, cancelled: 1 }));
      const report = await drain();
      expect([faultsOf(report), report.items]).toEqual([[], { completed: 5, cancelled: 1, unknown: 0 }]);
    },
  ),
);

for (const [source, workload] of [
  ['its status', { preset: 'queue-worker' }],
  ['an items probe', { preset: 'queue-worker', ...ENDPOINTS, items: { get: '/status' } }],
] as const) {
  test.concurrent(
    `counts what a crashed worker held as unknown, from ${source}`,
    onInstance(
      { workload, app: { active: '1', status: status({ active: 3, completed: 7, unknown: 1 }) } },
      async ({ drain, call }) => {
        expect((await drain({ sliceUntil: 0 })).items).toEqual({ completed: 7, cancelled: 0, unknown: 1 });
        await call('/exit/1');
        expect((await drain()).items).toEqual({ completed: 7, cancelled: 0, unknown: 4 });
      },
    ),
  );
}

test.concurrent(
  'ends a batch that makes no progress, and checkpoints it',
  onInstance(
    { workload: { preset: 'batch', stallLimit: '1s' }, app: { status: status({ active: 1, progress: 0.1 }) } },
    async ({ drain, set }) => {
      const first = await drain({ sliceUntil: 0 });
      await until(() => Date.now() > first.samples[0][0] + 1000);
      await set('status', status({ active: 1, progress: 0.2 }));
      const report = await drain();
      expect(faultsOf(report)).toEqual(['WaitForIdle expired: No progress for 1 s. Active work is still 1.']);
      expect(report.step.WaitForIdle.endedAt).toBeGreaterThanOrEqual(report.sentAt + 1000);
      expect(report.status).toMatchObject({ Checkpoint: 'ok', Stop: 'ok' });
    },
  ),
);

testWith('ss')(
  'sends Spring Boot its SIGTERM only after traffic has closed and its requests have ended',
  onInstance({ workload: { preset: 'spring-boot' }, app: { onTerm: 143 } }, async ({ drain, call, signals }) => {
    const request = call('/hold');
    expect((await drain({ settleUntil: 300, sliceUntil: 800 })).finished).toBe(false);
    expect(signals()).toEqual([]);
    await call('/release');
    expect([await request, faultsOf(await drain())]).toEqual(['done', []]);
  }),
);

test.concurrent(
  'gives up waiting for a step that another command is running, at the end of its slice',
  onInstance(
    { workload: { ...ENDPOINTS, checkpoint: { run: 'touch began; until [ -e go ]; do sleep 0.1; done' } } },
    async ({ drain, directory, write }) => {
      const first = drain();
      await until(() => existsSync(`${directory}/began`));
      expect(faultsOf(await drain({ sliceUntil: 0 }))).toEqual([
        'Checkpoint waiting: Another command is running this step.',
      ]);
      write('go', '');
      expect(await first).toMatchObject({ finished: true, status: { Checkpoint: 'ok', Stop: 'ok' } });
    },
  ),
);

test.concurrent(
  'sends a batch that has a count no signal until that is zero, and says that its intake was open',
  onInstance(
    {
      workload: { preset: 'batch', port: undefined, activeWork: { get: '/active', port: 8080 } },
      app: { active: '1' },
    },
    async ({ drain, set, signals }) => {
      expect((await drain({ sliceUntil: 500 })).status.WaitForIdle).toBe('waiting');
      expect(signals()).toEqual([]);
      await set('active', '0');
      const report = await drain();
      expect([faultsOf(report), report.proofs, signals()]).toEqual([[], ['first-zero'], ['SIGTERM']]);
    },
  ),
);

for (const when of ['before the drain', 'in the drain, before it is told']) {
  for (const [code, isClean] of [
    [0, true],
    [1, false],
  ] as const) {
    const exit = `curl -s localhost:8080/exit/${code}; until systemctl is-active api | grep -qE 'inactive|failed'; do sleep 0.05; done`;
    const markDraining = when === 'before the drain' ? undefined : { run: exit };
    test.concurrent(
      `calls a worker that exits with ${code} ${when} ${isClean ? 'clean' : 'failed'}`,
      onInstance({ workload: { preset: 'batch', port: undefined, markDraining } }, async ({ drain, shell }) => {
        if (!markDraining) await shell(exit);
        const report = await drain();
        expect([faultsOf(report).length === 0, report.proofs]).toEqual([isClean, isClean ? ['exit'] : []]);
      }),
    );
  }
}
