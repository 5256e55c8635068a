import { join } from 'node:path';
import { freePort } from '../../rehearsal/host';
import { runDocument } from './support/document';
import { onSystemd, type Systemd } from './support/systemd';
import { describeWith } from './support/tools';

const WORKER = `"${process.execPath}" "${join(__dirname, 'support/worker.js')}"`;
const QUEUE_WORKER = { preset: 'queue-worker', service: 'worker', port: undefined };
const ON_INHERITED_SOCKET = `"${process.execPath}" -e "http.createServer((_, to) => to.end()).listen({ fd: 3 })"`;

async function startWorker(systemd: Systemd, jobMs: number, unit: Record<string, string | number>) {
  await systemd.startUnit('worker', { ExecStart: WORKER, Environment: `JOB_MS=${jobMs}`, ...unit });
  await systemd.untilLogged('worker', 'took a job');
}

describeWith(['systemd', 'ss'], 'units that systemd would restart or cut short', (tools) => {
  for (const [signal, workload] of [
    ['SIGTERM', QUEUE_WORKER],
    ['a signal of its own', { ...QUEUE_WORKER, stopAdmission: { signal: 'USR2' } }],
  ] as const) {
    test(
      `a worker with Restart=always that exits on ${signal} takes no new job`,
      onSystemd(tools, async (systemd) => {
        await startWorker(systemd, 500, { Restart: 'always', RestartSec: 0 });
        const { status, finished } = await runDocument(systemd, workload);
        expect({ finished, ...status }).toMatchObject({ finished: true, WaitForIdle: 'ok', Stop: 'ok' });
        expect(systemd.log('worker')).toBe('took a job\nfinished\n');
        expect(await systemd.show('worker', 'ActiveState')).toBe('inactive');
      }),
    );
  }

  test(
    'a worker finishes a job that outlasts TimeoutStopSec, where a plain stop kills it',
    onSystemd(tools, async (systemd) => {
      await startWorker(systemd, 3000, { TimeoutStopSec: '500ms' });
      await systemd.systemctl('stop', 'worker');
      expect(await systemd.show('worker', 'Result')).toBe('timeout');

      await systemd.systemctl('start', 'worker');
      await systemd.untilLogged('worker', 'took a job\ntook a job\n');
      const { status } = await runDocument(systemd, QUEUE_WORKER);
      expect(status).toMatchObject({ WaitForIdle: 'ok', Stop: 'ok' });
      expect(systemd.log('worker')).toBe('took a job\ntook a job\nfinished\n');
    }),
  );

  test(
    'a connection restarts a socket-activated app after a plain stop, and not after a drain',
    onSystemd(tools, async (systemd) => {
      const port = await freePort();
      const request = () => fetch(`http://127.0.0.1:${port}`, { headers: { Connection: 'close' } });
      await systemd.writeUnit('api.service', 'Service', { ExecStart: ON_INHERITED_SOCKET });
      await systemd.writeUnit('api.socket', 'Socket', { ListenStream: `127.0.0.1:${port}` });
      await systemd.systemctl('start', 'api.socket', 'api.service');
      await systemd.systemctl('stop', 'api.service');
      expect((await request()).status).toBe(200);

      const { status } = await runDocument(systemd, { service: 'api', port });
      expect(status).toMatchObject({ WaitForIdle: 'ok', Stop: 'ok' });
      await expect(request()).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
      expect(await systemd.show('api', 'ActiveState')).toBe('inactive');
    }),
  );
});
