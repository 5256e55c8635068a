import { APP, ENDPOINTS, onInstance, until, withoutDropIns } from './harness';

const stopBy = (stop: object) => ({ ...ENDPOINTS, stop });
const restart = { restart: 'always', restartSeconds: 30 } as const;

for (const [behaviour, setup, status, detail] of [
  ['an exit with 143', { app: { onTerm: 143 } }, 'ok'],
  ['another exit code', { app: { onTerm: 3 } }, 'failed', 'The app exited with code 3.'],
  [
    'a kill by systemd, though systemctl stop exits 0',
    { app: { onTerm: 'ignore' }, unit: { stopTimeoutSeconds: 0.2 }, edit: withoutDropIns },
    'failed',
    'The app was killed by systemd at its timeout.',
  ],
  [
    'an app that outlasts the timeout',
    { app: { onTerm: 'ignore' }, workload: stopBy({ timeout: '1s' }), unit: restart },
    'failed',
    'The app did not stop within 1 s, and was killed.',
  ],
  ['an exit on a signal', { workload: stopBy({ signal: 'USR2' }), unit: restart }, 'ok'],
  ['death by a signal', { workload: stopBy({ signal: 'ALRM' }) }, 'failed', 'The app was killed by signal 14.'],
  ['an exit on request', { workload: stopBy({ post: '/exit/0' }), unit: restart }, 'ok'],
  ['a command that fails', { workload: stopBy({ run: 'exit 168' }) }, 'failed', 'The command exited with code 168.'],
  ['a command, with no unit', { workload: { ...stopBy({ run: 'sudo service api stop' }), service: undefined } }, 'ok'],
  [
    'a signal to an app behind a shell',
    { workload: stopBy({ signal: 'USR2' }), unit: { command: `cd / && ${APP}` } },
    'ok',
  ],
  [
    'the exit code of an app behind a shell',
    { app: { onTerm: 3 }, unit: { command: `cd / && ${APP}` } },
    'failed',
    'The app exited with code 3.',
  ],
] as const) {
  test.concurrent(
    `reports ${status} for ${behaviour}, and leaves the unit down`,
    onInstance(setup, async ({ drain, host, events }) => {
      const { step, finished } = await drain();
      expect([step.Stop.status, step.Stop.detail, finished]).toEqual([status, detail, true]);
      await until(() => host.units[0].state !== 'deactivating');
      expect(host.units[0].state).toMatch(/^(inactive|failed)$/);
      expect(events.filter(({ kind }) => kind === 'started')).toHaveLength(1);
    }),
  );
}

test.concurrent(
  'fails for a unit that is not found',
  onInstance({ unit: { name: 'other' } }, async ({ drain, signals }) => {
    expect((await drain()).step.Stop).toMatchObject({ status: 'failed', detail: 'The unit api was not found.' });
    expect(signals()).toEqual([]);
  }),
);

test.concurrent(
  'fails for a unit that was not running',
  onInstance({}, async ({ drain, shell }) => {
    await shell('systemctl stop api');
    const { step, status } = await drain();
    expect(status).toMatchObject({ StopAdmission: 'failed', WaitForIdle: 'failed', Stop: 'failed' });
    expect(step.Stop.detail).toBe('The app was not running when the drain began.');
  }),
);
