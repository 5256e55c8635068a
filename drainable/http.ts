import type { IncomingMessage, Server as HttpServer, ServerResponse } from 'node:http';
import type {
  Http2SecureServer,
  Http2Server,
  IncomingHttpHeaders,
  ServerHttp2Session,
  ServerHttp2Stream,
} from 'node:http2';
import { Server } from 'node:net';
import type { Duplex } from 'node:stream';
import { whenAborted, type Context } from './context';
import { holdStream } from './streams';

export type AppServer = HttpServer | Http2Server | Http2SecureServer;

export interface ServeOptions {
  /** Answers 200 until readiness is off, then 503. @default /readyz */
  readonly readyPath?: string;
  /** Answers 200 for as long as the server listens. @default /livez */
  readonly livePath?: string;
}

const RETRY_AFTER_SECONDS = '1';
const headersFor = (status: number) => (status === 503 ? { 'retry-after': RETRY_AFTER_SECONDS } : {});

/** Decides whether the app gets a request. Each method returns false when it has answered in the app's place. */
class Gate {
  constructor(
    private readonly context: Context,
    private readonly options: ServeOptions,
    private readonly closeIdle: () => void,
  ) {}

  request({ url, httpVersionMajor }: IncomingMessage, response: ServerResponse): boolean {
    // It has been through the gate as a stream.
    if (httpVersionMajor === 2) return true;
    const { work, draining, hangUp } = this.context;
    const forget = whenAborted(draining, () => {
      if (!response.headersSent) response.setHeader('Connection', 'close');
    });
    const status = this.ownStatus(url);
    const end = status ? undefined : work.begin('request', response);
    whenClosed(response, () => {
      forget();
      end?.(response.writableFinished ? 'completed' : 'cancelled');
      if (hangUp.aborted) this.closeIdle();
    });
    if (status) response.writeHead(status, headersFor(status)).end();
    return !status;
  }

  stream(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): boolean {
    const status = this.ownStatus(headers[':path']);
    if (status) {
      stream.on('error', () => {}).resume();
      if (!stream.closed) stream.respond({ ':status': status, ...headersFor(status) }, { endStream: true });
      return false;
    }
    const end = this.context.work.begin('request', stream);
    stream.once('close', () => end(stream.rstCode ? 'cancelled' : 'completed'));
    return true;
  }

  upgrade(socket: Duplex): boolean {
    if (!this.context.draining.aborted) {
      holdStream(this.context, socket);
      return true;
    }
    const refusal = `HTTP/1.1 503 Service Unavailable\r\nRetry-After: ${RETRY_AFTER_SECONDS}\r\nConnection: close\r\n\r\n`;
    socket.on('error', () => {}).end(refusal, () => socket.destroy());
    return false;
  }

  private ownStatus(url = ''): number | undefined {
    const { readyPath = '/readyz', livePath = '/livez' } = this.options;
    const [path] = url.split('?');
    if (path === livePath) return 200;
    if (path === readyPath) return this.context.isReady() ? 200 : 503;
    return this.context.draining.aborted ? 503 : undefined;
  }
}

/** A pipelined response that still waits for its turn emits no `close` when its client leaves. */
function whenClosed(response: ServerResponse, listener: () => void): void {
  response.once('close', listener);
  if (response.socket) return;
  const { socket } = response.req;
  socket.setMaxListeners(0).once('close', listener);
  response.once('close', () => socket.off('close', listener));
}

export function serve(context: Context, server: AppServer, options: ServeOptions = {}): void {
  if (!((server as unknown) instanceof Server))
    throw new TypeError("serve takes a Node server: what Express's app.listen() returns, or Fastify's app.server.");
  const http1 = server as Partial<HttpServer>;
  const closeIdle = () => http1.closeIdleConnections?.();
  const gate = new Gate(context, options, closeIdle);
  const admits = (event: string, [first, second]: unknown[]) => {
    if (event === 'request' || event === 'checkContinue' || event === 'checkExpectation')
      return gate.request(first as IncomingMessage, second as ServerResponse);
    if (event === 'stream') return gate.stream(first as ServerHttp2Stream, second as IncomingHttpHeaders);
    return event === 'upgrade' || event === 'connect' ? gate.upgrade(second as Duplex) : true;
  };

  // A listener cannot keep an event from the others, and frameworks add theirs at any time.
  const emitter: Server = server;
  const emit = emitter.emit.bind(server) as (event: string, ...details: unknown[]) => boolean;
  emitter.emit = (event: string, ...details: unknown[]) => !admits(event, details) || emit(event, ...details);

  emitter.on('session', (session: ServerHttp2Session) => {
    // A session that starts during the drain is left for the bound, so that its health check gets an answer.
    const moment = context.draining.aborted ? context.hangUp : context.draining;
    if (moment.aborted) session.once('stream', () => setImmediate(() => session.close()));
    else
      session.once(
        'close',
        whenAborted(moment, () => session.close()),
      );
  });
  whenAborted(context.hangUp, closeIdle);
  context.phases.add('pools', 'HTTP server', () => {
    server.close();
    http1.closeAllConnections?.();
  });
}
