import { dirname, join } from 'node:path';
import type { Host } from './host';
import { startRedis } from './redis';
import type { Row } from './row';

const celery = (host: Host) => `"${host.tools.celery}" -A celery_app`;

/** There are more jobs than the nodes can hold, so a node that goes on taking them shows in the ledger. */
async function giveJobs(host: Host, nodes: string[]) {
  for (const log of nodes) await host.untilWorks(`grep -q ' ready[.]' ${host.systemd.folder}/${log}.log`);
  const enqueue = 'from celery_app import work; [work.delay(number, 6) for number in range(8)]';
  await host.startClient(`"${join(dirname(host.tools.celery), 'python')}" -c "${enqueue}"`, nodes.length);
}

async function startSingle(host: Host, flags = '') {
  await startRedis(host);
  await host.startApp('celery', { ExecStart: `${celery(host)} worker --loglevel=INFO ${flags}`, Restart: 'always' });
  await giveJobs(host, ['celery']);
}

async function startInstances(host: Host) {
  await startRedis(host);
  const units = ['celery@a', 'celery@b'];
  for (const unit of units) {
    const worker = `${celery(host)} worker --loglevel=INFO --hostname=%i`;
    await host.systemd.startUnit(unit, { ExecStart: worker, Restart: 'always' });
  }
  await giveJobs(host, units);
}

/** The unit of Celery's daemonization guide. With two nodes, it has no main process. */
async function startMulti(host: Host) {
  await startRedis(host);
  const { folder } = host.systemd;
  const options = `w1 w2 --pidfile=${folder}/%%n.pid --logfile=${folder}/%%n%%I.log --loglevel=INFO`;
  await host.startApp('celery', {
    Type: 'forking',
    WorkingDirectory: folder,
    ExecStart: `/bin/sh -c '${celery(host)} multi start ${options}'`,
    ExecStop: `/bin/sh -c '"${host.tools.celery}" multi stopwait ${options}'`,
    ExecReload: `/bin/sh -c '${celery(host)} multi restart ${options}'`,
    Restart: 'always',
  });
  await giveJobs(host, ['w1', 'w2']);
}

const multi = {
  work: 'a 6 s job on each of two nodes, with more queued',
  plainStop: 'whole',
  drain: 'drained',
  exitSeconds: 4.3,
  tools: ['celery', 'redis'],
  start: startMulti,
} satisfies Partial<Row>;

const single = {
  config: { service: 'celery' },
  work: 'a 6 s job, with more queued',
  plainStop: 'cut',
  drain: 'drained',
  exitSeconds: 2,
  tools: ['celery', 'redis'],
} satisfies Partial<Row>;

export const celeryRows: Row[] = [
  { ...single, name: 'Celery, one worker', start: (host) => startSingle(host) },
  { ...single, name: 'Celery with a metrics port', start: (host) => startSingle(host, '--include metrics_port') },
  {
    name: 'Celery, a unit for each worker',
    config: { preset: 'queue-worker', service: 'celery@*' },
    units: ['celery@a', 'celery@b'],
    work: 'a 6 s job on each of two units, with more queued',
    plainStop: 'cut',
    drain: 'drained',
    exitSeconds: 2,
    tools: ['celery', 'redis'],
    start: startInstances,
  },
  { ...multi, name: 'Celery multi', config: { service: 'celery' } },
  { ...multi, name: 'Celery multi as a queue-worker', config: { preset: 'queue-worker', service: 'celery' } },
];
