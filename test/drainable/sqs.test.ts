import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { SQSClient } from '@aws-sdk/client-sqs';
import { LocalCloud } from '../../rehearsal/cloud';
import { machine } from '../cloud/support';
import { folderWith } from '../support/cli';
import { atEnd, eventually, gate, inProcess, launch } from './support';

function newCloud() {
  const cloud = new LocalCloud();
  atEnd(() => cloud.close());
  return { cloud, queue: cloud.sqs.addQueue('jobs') };
}

async function consuming(handle, options = {}, drainOptions = {}) {
  const { cloud, queue } = newCloud();
  const scene = await inProcess(drainOptions);
  const client = new SQSClient({ ...cloud.clientConfig(), maxAttempts: 1 });
  scene.drain.consume({ queueUrl: queue.url, client, waitSeconds: 1, ...options }, handle);
  const calls = (action) => cloud.calls.filter((call) => call.action === action);
  return { ...scene, cloud, queue, client, calls };
}

test.concurrent(
  'a worker with idle handlers is busy until its delete and its long poll have both settled',
  async () => {
    const handle = jest.fn();
    const { drain, queue, client, calls } = await consuming(handle, { concurrency: 2, waitSeconds: 20 });
    const [deleting, deleted] = [gate(), gate()];
    const holdDelete =
      (next, { commandName }) =>
      async (call) => {
        if (commandName === 'DeleteMessageCommand') await (deleting.open(), deleted.opened);
        return next(call);
      };
    client.middlewareStack.add(holdDelete);
    queue.send('first');
    await deleting.opened;
    await eventually(() => queue.openPolls === 1);
    drain.begin();
    await eventually(() => drain.status.active === 2);

    deleted.open();
    await eventually(() => drain.status.completed === 1);
    expect([drain.status.active, queue.messages.size]).toEqual([1, 0]);

    queue.send('caught by the last poll');
    await eventually(() => drain.status.active === 0);
    expect(queue.visible).toMatchObject([{ body: 'caught by the last poll', receipts: [expect.anything()] }]);
    expect([handle.mock.calls.length, calls('ReceiveMessage').length]).toEqual([1, 2]);
    expect(await drain.stop()).toMatchObject({ clean: true, completed: 1, cancelled: 1 });
  },
);

test.concurrent('a long job stays invisible through a drain, and is deleted only when it is done', async () => {
  const job = gate();
  const { drain, queue, calls } = await consuming(() => job.opened, { visibilitySeconds: 3 });
  queue.send('long');
  await eventually(() => calls('ChangeMessageVisibility').length === 1);
  const stopped = drain.stop();
  await eventually(() => calls('ChangeMessageVisibility').length === 4);
  expect([queue.visible, calls('DeleteMessage')]).toEqual([[], []]);
  job.open();
  expect(await stopped).toMatchObject({ clean: true, completed: 1 });
  expect(queue.messages.size).toBe(0);
});

test.concurrent('a slow job holds up no other, and no more are taken than can run', async () => {
  const jobs = { a: gate(), b: gate(), c: gate() };
  const started = [];
  const handle = ({ Body }) => (started.push(Body), jobs[Body].opened);
  const { drain, queue } = await consuming(handle, { concurrency: 2 });
  Object.keys(jobs).forEach((body) => queue.send(body));
  await eventually(() => started.length === 2);
  expect(queue.visible).toMatchObject([{ body: 'c' }]);
  jobs.b.open();
  await eventually(() => started.length === 3);
  Object.values(jobs).forEach(({ open }) => open());
  expect((await drain.stop()).clean).toBe(true);
});

test.concurrent('a job that fails, and a poll that fails, are tried again', async () => {
  const handle = jest.fn().mockRejectedValueOnce(new Error('no database'));
  const { drain, cloud, queue, events, calls } = await consuming(handle, { visibilitySeconds: 1 });
  cloud.faults.call = () => (calls('ReceiveMessage').length === 2 ? { error: 'server' } : undefined);
  queue.send('job');
  await eventually(() => queue.messages.size === 0);
  expect(handle).toHaveBeenCalledTimes(2);
  expect(events.map(({ name }) => name)).toEqual([expect.stringMatching(/^SQS handle/), 'SQS receive']);
  await drain.stop();
});

test.concurrent.each([
  [1, { clean: true, completed: 1 }],
  [Infinity, { clean: false, unknown: 1 }],
])('an acknowledgement that fails %d times ends as %j', async (failures, report) => {
  const { drain, cloud, queue, calls } = await consuming(() => {});
  cloud.faults.call = ({ action }) =>
    action === 'DeleteMessage' && calls(action).length <= failures ? { error: 'server' } : undefined;
  drain.unready();
  queue.send('job');
  await eventually(() => calls('DeleteMessage').length > 0);
  expect(await drain.stop()).toMatchObject(report);
});

test.concurrent('a checkpoint gives a job back at once, and the stop gives back one that would not end', async () => {
  const handle = ({ Body }, signal) =>
    Body === 'saves' ? once(signal, 'abort').then(() => signal.throwIfAborted()) : new Promise(() => {});
  const { drain, control, queue } = await consuming(handle, { concurrency: 2 }, { closeSeconds: 2 });
  ['saves', 'stuck'].forEach((body) => queue.send(body));
  await eventually(() => queue.visible.length === 0 && drain.status.active === 2);
  expect(await control.post('/checkpoint', 1)).toMatchObject({ code: 500, cancelled: 1, unknown: 1 });
  expect(queue.visible).toMatchObject([{ body: 'saves' }]);
  expect((await drain.stop()).clean).toBe(false);
  expect(queue.visible).toHaveLength(2);
});

test.concurrent('a handler that returns at its signal keeps its message, and one that finishes does not', async () => {
  const checkpoint = gate();
  const handle = async ({ Body }, signal) => {
    await checkpoint.opened;
    if (Body === 'looks' && signal.aborted) return;
  };
  const { drain, queue } = await consuming(handle, { concurrency: 2 });
  ['looks', 'finishes'].forEach((body) => queue.send(body));
  await eventually(() => queue.visible.length === 0 && drain.status.active === 2);
  const saved = drain.checkpoint();
  checkpoint.open();
  expect(await saved).toBe(true);
  expect(await drain.stop()).toMatchObject({ clean: true, completed: 1, cancelled: 1 });
  expect([queue.messages.size, queue.visible]).toMatchObject([1, [{ body: 'looks' }]]);
});

test.concurrent('scale-in protection lasts from the first job to the last, and none starts without it', async () => {
  const { cloud } = newCloud();
  const instance = cloud.addInstance({ group: cloud.addGroup({ name: 'workers' }), machine: machine() });
  instance.protectedFromScaleIn = true;
  const { drain } = await inProcess();
  const protection = drain.protection({ instanceId: instance.id, client: new AutoScalingClient(cloud.clientConfig()) });
  await cloud.until(() => !instance.protectedFromScaleIn);

  const long = gate();
  const holding = protection.hold(() => long.opened);
  expect(await protection.hold(() => instance.protectedFromScaleIn)).toBe(true);
  expect(instance.protectedFromScaleIn).toBe(true);
  long.open(Promise.reject(new Error('failed')));
  await expect(holding).rejects.toThrow('failed');
  expect(instance.protectedFromScaleIn).toBe(false);

  cloud.scaleIn(instance);
  const late = jest.fn();
  await expect(protection.hold(late)).rejects.toMatchObject({ name: 'ValidationError' });
  expect(late).not.toHaveBeenCalled();
  await drain.stop();
});

test.concurrent('each job takes effect once when the example worker is killed in mid-job', async () => {
  const { cloud, queue } = newCloud();
  const STORE = folderWith();
  const LEDGER = join(STORE, 'ledger');
  writeFileSync(LEDGER, '');
  const noted = (event) =>
    readFileSync(LEDGER, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .flatMap((entry) => (entry.event === event ? [entry.id] : []))
      .sort();
  const env = { AWS_ENDPOINT_URL: await cloud.listen(), QUEUE_URL: queue.url, STORE, LEDGER };
  const worker = () => launch(['examples/worker/worker.js'], { ...env, VISIBILITY_SECONDS: '3', WAIT_SECONDS: '1' });

  // One job is done but unacknowledged when the worker dies, and the other half done.
  cloud.faults.call = ({ action }) => (action === 'DeleteMessage' ? { hang: true } : undefined);
  queue.send(JSON.stringify({ key: 'long', steps: 25 }));
  queue.send(JSON.stringify({ key: 'short', steps: 1 }));
  const first = await worker();
  await eventually(() => noted('done').length === 1);
  expect((await first.control.status()).progress).toBeGreaterThan(0);
  first.child.kill('SIGKILL');
  await first.exited;
  cloud.faults = {};

  const second = await worker();
  await eventually(() => queue.messages.size === 0);
  second.child.kill('SIGTERM');
  expect(await second.exited).toBe(0);
  expect([noted('started'), noted('done')]).toEqual([
    ['long', 'long', 'short', 'short'],
    ['long', 'short'],
  ]);
  const metric = {
    DuplicateJobs: 1,
    _aws: { CloudWatchMetrics: [{ Namespace: 'AsgDrain', Metrics: [{ Name: 'DuplicateJobs' }] }] },
  };
  const lines = second.output.stdout.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([metric, metric]);
});
