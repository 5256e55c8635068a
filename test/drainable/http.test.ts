import { once } from 'node:events';
import { Agent, createServer, get } from 'node:http';
import * as http2 from 'node:http2';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import * as grpc from '@grpc/grpc-js';
import express from 'express';
import fastify from 'fastify';
import { WebSocket, WebSocketServer } from 'ws';
import { eventually, gate, inProcess, listen, send } from './support';

const APPS = {
  http: (drain, answer) => listen(drain.serve(createServer(async (_, response) => response.end(await answer())))),
  async Express(drain, answer) {
    const app = express().get('/', async (_, response) => response.send(await answer()));
    const server = drain.serve(app.listen(0, '127.0.0.1'));
    await once(server, 'listening');
    return server.address().port;
  },
  async Fastify(drain, answer) {
    const app = fastify().get('/', answer);
    drain.serve(app.server);
    drain.add('pools', 'Fastify', () => app.close());
    await app.listen({ port: 0, host: '127.0.0.1' });
    return (app.server.address() as any).port;
  },
};

test.each(Object.keys(APPS))(
  '%s serves while unready, then refuses new requests and finishes its own',
  async (name) => {
    const { drain, control } = await inProcess();
    const slow = gate();
    const port = await APPS[name](drain, () => slow.opened);
    const health = async () => [(await send(port, '/readyz')).status, (await send(port, '/livez?full')).status];
    expect(await health()).toEqual([200, 200]);

    expect(await control.post('/unready')).toMatchObject({ state: 'SERVING', ready: false });
    expect(await health()).toEqual([503, 200]);
    const running = send(port, '/', { agent: new Agent({ keepAlive: true }) });
    await eventually(() => drain.status.active === 1);

    expect(await control.post('/drain', 60)).toMatchObject({ state: 'DRAINING' });
    expect(await send(port, '/')).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
    expect([await health(), (await control.status()).active]).toEqual([[503, 200], 1]);

    slow.open('done');
    expect(await running).toMatchObject({ status: 200, body: 'done', headers: { connection: 'close' } });
    expect(await drain.stop()).toMatchObject({ state: 'STOPPED', clean: true, active: 0, completed: 1, unknown: 0 });
  },
);

test("the app's port has no control endpoints", async () => {
  const { drain } = await inProcess();
  const port = await APPS.Express(drain, () => 'ok');
  expect((await send(port, '/drain', { method: 'POST' })).status).toBe(404);
  expect(drain.status.state).toBe('SERVING');
  expect(() => drain.serve(express() as any)).toThrow(/app\.listen\(\)/);
  await drain.stop();
});

test('an idle keep-alive is no work, and is closed at the bound', async () => {
  const { drain } = await inProcess({ streamSeconds: 0.05 });
  const server = drain.serve(createServer({ keepAliveTimeout: 120_000 }, (_, response) => response.end()));
  const socket = connect(await listen(server), '127.0.0.1');
  socket.write('GET / HTTP/1.1\r\nHost: app\r\n\r\n');
  await once(socket, 'data');
  await eventually(() => drain.status.active === 0);
  drain.begin();
  await once(socket, 'close');
  await drain.stop();
});

test('the requests of a client that left, pipelined ones too, stop counting', async () => {
  const { drain } = await inProcess();
  const socket = connect(await listen(drain.serve(createServer(() => {}))), '127.0.0.1');
  socket.write('GET / HTTP/1.1\r\nHost: app\r\n\r\n'.repeat(3));
  await eventually(() => drain.status.active === 3);
  drain.begin();
  socket.destroy();
  expect(await drain.stop()).toMatchObject({ clean: true, cancelled: 3 });
});

test('a request that outlasts the deadline is unknown, and the stop is not clean', async () => {
  const { drain } = await inProcess({ closeSeconds: 0.2 });
  const cut = send(await listen(drain.serve(createServer(() => {}))), '/').catch((error) => error.code);
  await eventually(() => drain.status.active === 1);
  drain.begin(0);
  expect(await drain.stop()).toMatchObject({ clean: false, unknown: 1 });
  expect(await cut).toBe('ECONNRESET');
});

test('an event stream gets a hint and then its end, and a long poll its answer', async () => {
  const { drain } = await inProcess({ streamSeconds: 0.5 });
  const server = createServer((request, response) => {
    if (request.url === '/poll') return drain.stream(response, { hint: () => response.writeHead(204).end() });
    response.writeHead(200, { 'Content-Type': 'text/event-stream' }).write('data: hello\n\n');
    drain.events(response);
  });
  const port = await listen(drain.serve(server));
  const poll = send(port, '/poll');
  const [events] = await once(get({ host: '127.0.0.1', port }), 'response');
  await eventually(() => drain.status.active === 2);
  drain.begin();
  expect((await poll).status).toBe(204);
  expect(await text(events)).toMatch(/^data: hello\n\nretry: \d+\nevent: reconnect\n/);
  expect(await drain.stop()).toMatchObject({ clean: true, completed: 1, cancelled: 1 });
});

test('WebSockets are told to reconnect, a deaf one is cut, and new ones are refused', async () => {
  const { drain } = await inProcess({ streamSeconds: 1 });
  const server = drain.serve(createServer());
  drain.webSockets(new WebSocketServer({ server }));
  const url = `ws://127.0.0.1:${await listen(server)}`;
  const [polite, deaf] = [new WebSocket(url), new WebSocket(url)];
  await Promise.all([once(polite, 'open'), once(deaf, 'open')]);
  deaf.pause();
  expect(drain.status.active).toBe(2);

  drain.begin();
  expect((await once(polite, 'close'))[0]).toBe(1012);
  await expect(once(new WebSocket(url), 'open')).rejects.toThrow(/503/);
  expect(await drain.stop()).toMatchObject({ clean: true, active: 0, cancelled: 1 });
  deaf.terminate();
});

test('HTTP/2 gets GOAWAY, finishes its streams and refuses new ones', async () => {
  const { drain } = await inProcess();
  const slow = gate();
  const server = drain.serve(http2.createServer(async (_, response) => response.end(await slow.opened)));
  const url = `http://127.0.0.1:${await listen(server)}`;
  const session = http2.connect(url);
  const running = text(session.request());
  await eventually(() => drain.status.active === 1);
  drain.begin();
  await once(session, 'goaway');

  const late = http2.connect(url);
  expect((await once(late.request().resume(), 'response'))[0]).toMatchObject({ ':status': 503, 'retry-after': '1' });
  slow.open('done');
  expect(await running).toBe('done');
  expect(await drain.stop()).toMatchObject({ clean: true, completed: 1 });
  late.close();
});

test('a gRPC server is active until its calls have ended, and its streams are told to reconnect', async () => {
  const { drain } = await inProcess();
  const same = (buffer) => buffer;
  const codec = {
    requestSerialize: same,
    requestDeserialize: same,
    responseSerialize: same,
    responseDeserialize: same,
  };
  const service = {
    ask: { path: '/t/ask', requestStream: false, responseStream: false, ...codec },
    watch: { path: '/t/watch', requestStream: false, responseStream: true, ...codec },
  };
  const asked = gate();
  const server = new grpc.Server();
  server.addService(service, {
    ask: (_, answer) => asked.open(answer),
    watch(call) {
      const hint = () => call.emit('error', { code: grpc.status.UNAVAILABLE, details: 'Reconnect' });
      drain.stream(call, { hint });
    },
  });
  drain.grpc(server);
  const bound = gate();
  server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, port) => bound.open(port));
  const Client = grpc.makeGenericClientConstructor(service, 't');
  const options = { 'grpc.enable_http_proxy': 0 };
  const client = new Client(`ipv4:127.0.0.1:${await bound.opened}`, grpc.credentials.createInsecure(), options);
  const answered = gate();
  client.ask(Buffer.from('?'), (error, answer) => answered.open(error ?? String(answer)));
  const watchEnded = once(client.watch(Buffer.from('?')).resume(), 'error');
  const answer = await asked.opened;
  await eventually(() => drain.status.active === 1);

  drain.begin();
  expect((await watchEnded)[0]).toMatchObject({ code: grpc.status.UNAVAILABLE, details: 'Reconnect' });
  expect(drain.status.active).toBeGreaterThan(0);
  answer(null, Buffer.from('done'));
  expect(await answered.opened).toBe('done');
  expect(await drain.stop()).toMatchObject({ clean: true, active: 0, cancelled: 0 });
  client.close();
});
