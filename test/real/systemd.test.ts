import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../rehearsal/host';
import { ENDPOINTS, until, withoutDropIns } from '../instance/harness';
import { runDocument } from './support/document';
import { untilListening } from './support/programs';
import { onSystemd, type Systemd } from './support/systemd';
import { describeWith } from './support/tools';

const APP = join(__dirname, '../instance/app.js');
const RESTART_AT_ONCE = { Restart: 'always', RestartSec: 0 };
const RESTART_LATER = { Restart: 'always', RestartSec: 30 };

interface Setup {
  app?: object;
  unit?: Record<string, string | number>;
  workload?: object;
  edit?: (script: string) => string;
}

async function startApp(systemd: Systemd, { app = {}, unit = {}, workload = {}, edit }: Setup) {
  const port = await freePort();
  const starts = join(systemd.folder, 'starts');
  await systemd.startUnit('api', {
    Environment: `PORT=${port} 'SETTINGS=${JSON.stringify(app)}'`,
    ExecStartPre: `/bin/sh -c 'printf . >>${starts}'`,
    ExecStart: `"${process.execPath}" "${APP}"`,
    ...unit,
  });
  await untilListening(port);
  return {
    drain: (order = {}) => runDocument(systemd, { ...ENDPOINTS, port, ...workload }, { edit, ...order }),
    call: async (path: string) => (await fetch(`http://127.0.0.1:${port}${path}`)).text(),
    starts: () => readFileSync(starts, 'utf8').length,
  };
}

describeWith(['systemd'], 'a drain document on real systemd', (tools) => {
  for (const [behaviour, setup, status, detail] of [
    ['an exit with 0', {}, 'ok'],
    ['an exit with 143', { app: { onTerm: 143 } }, 'ok'],
    ['a unit with Restart=always', { unit: RESTART_AT_ONCE }, 'ok'],
    ['an exit on a signal', { workload: { stop: { signal: 'USR2' } }, unit: RESTART_LATER }, 'ok'],
    ['an exit on request', { workload: { stop: { post: '/exit/0' } }, unit: RESTART_LATER }, 'ok'],
    ['another exit code', { app: { onTerm: 3 } }, 'failed', 'The app exited with code 3.'],
    ['death by a signal', { workload: { stop: { signal: 'ALRM' } } }, 'failed', 'The app was killed by signal 14.'],
    [
      'a kill at TimeoutStopSec where no drop-in can be written',
      { app: { onTerm: 'ignore' }, unit: { TimeoutStopSec: '500ms' }, edit: withoutDropIns },
      'failed',
      'The app was killed by systemd at its timeout.',
    ],
    [
      'an app that outlasts the timeout of the step',
      { app: { onTerm: 'ignore' }, workload: { stop: { timeout: '1s' } }, unit: RESTART_AT_ONCE },
      'failed',
      'The app did not stop within 1 s, and was killed.',
    ],
  ] as const) {
    test(
      `reports ${status} for ${behaviour}, and the unit stays down`,
      onSystemd(tools, async (systemd) => {
        const app = await startApp(systemd, setup);
        const { step, finished } = await app.drain();
        expect([step.WaitForIdle.status, step.Stop.status, step.Stop.detail]).toEqual(['ok', status, detail]);
        expect(finished).toBe(true);
        await until(async () => (await systemd.show('api', 'ActiveState')) !== 'deactivating');
        // A unit with a restart to come is `activating`.
        expect(await systemd.show('api', 'ActiveState')).toMatch(/^(inactive|failed)$/);
        expect(app.starts()).toBe(1);
      }),
    );
  }

  test(
    'fails for a unit that is not found, and stops no other',
    onSystemd(tools, async (systemd) => {
      const app = await startApp(systemd, { workload: { service: 'other' } });
      expect((await app.drain()).step.Stop).toMatchObject({
        status: 'failed',
        detail: 'The unit other was not found.',
      });
      expect(await systemd.show('api', 'ActiveState')).toBe('active');
    }),
  );

  test(
    'does not take the zero of a restarted app for a clean drain',
    onSystemd(tools, async (systemd) => {
      const app = await startApp(systemd, { app: { active: '1' }, unit: RESTART_AT_ONCE, edit: withoutDropIns });
      const draining = app.drain();
      await until(async () => (await app.call('/calls')).includes('/active'));
      await app.call('/exit/1');
      await until(() => app.starts() === 2);
      await until(async () => (await app.call('/set/active?0').catch(() => 'refused')) === '');
      expect((await draining).step.WaitForIdle).toMatchObject({
        status: 'failed',
        detail: 'The app was restarted during the drain.',
      });
    }),
  );

  test(
    'leaves a busy app running on an instance that is to be kept',
    onSystemd(tools, async (systemd) => {
      const app = await startApp(systemd, { app: { active: '1' } });
      const { status } = await app.drain({ mode: 'keep', workMs: 3000 });
      expect(status).toMatchObject({ WaitForIdle: 'expired', Stop: 'skipped' });
      expect(await systemd.show('api', 'ActiveState')).toBe('active');
    }),
  );
});
