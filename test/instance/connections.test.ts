import { once } from 'node:events';
import { connect } from 'node:net';
import { type Instance, onInstance, testWith } from './harness';

const unmodified = { workload: {} };

function client({ port }: Instance, path?: string) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  const request = (target: string) => socket.write(`GET ${target} HTTP/1.1\r\nHost: app\r\n\r\n`);
  if (path) request(path);
  return Object.assign(socket.resume(), { request });
}

testWith('ss')(
  'does not wait for idle keep-alives, or for a client that never speaks',
  onInstance(unmodified, async (instance) => {
    client(instance);
    await Promise.all(Array.from({ length: 20 }, () => once(client(instance, '/'), 'data')));
    expect((await instance.drain()).status).toMatchObject({ StopAdmission: 'skipped', WaitForIdle: 'ok', Stop: 'ok' });
  }),
);

testWith('ss')(
  'waits for held requests, even one sent straight after an answer',
  onInstance(unmodified, async (instance) => {
    client(instance, '/hold');
    const backToBack = Array.from({ length: 10 }, () => client(instance, '/'));
    await Promise.all(backToBack.map((socket) => once(socket, 'data').then(() => socket.request('/hold'))));
    const first = await instance.drain({ sliceUntil: 1500 });
    expect(first.samples.at(-1)[1]).toBe(11);
    expect(first.status.WaitForIdle).toBe('waiting');
    await instance.call('/release');
    expect((await instance.drain()).status).toMatchObject({ WaitForIdle: 'ok', Stop: 'ok' });
  }),
);

testWith('ss')(
  'waits for a stream that is quiet between samples, until it closes',
  onInstance(unmodified, async (instance) => {
    const stream = client(instance, '/stream');
    await once(stream, 'data');
    expect((await instance.drain({ sliceUntil: 2000 })).status.WaitForIdle).toBe('waiting');
    stream.destroy();
    expect((await instance.drain()).status.WaitForIdle).toBe('ok');
  }),
);

for (const [when, setup, cause] of [
  ['no listener is visible', { workload: { port: 1 } }, 'No listener is visible on port 1.'],
  ['ss fails', { ...unmodified, edit: fakeSs('exit 127') }, 'ss is missing or failed'],
  ['Docker holds the port', { ...unmodified, edit: fakeSs(`echo 'users:(("docker-proxy"))'`) }, 'Docker forwards'],
] as const) {
  testWith('ss')(
    `proves nothing when ${when}`,
    onInstance(setup, async ({ drain }) => {
      const { step } = await drain({ workUntil: 0 });
      expect(step.WaitForIdle).toMatchObject({ status: 'failed', detail: expect.stringContaining(cause) });
    }),
  );
}

function fakeSs(body: string) {
  const install = `mkdir -p fake; cat >fake/ss <<'END'\n#!/bin/sh\n${body}\nEND\nchmod +x fake/ss; PATH=$PWD/fake:$PATH`;
  return (script: string) => script.replace('\n', () => `\n${install}\n`);
}
