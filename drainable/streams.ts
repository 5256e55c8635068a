import type { EventEmitter } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Http2ServerResponse } from 'node:http2';
import type { Writable } from 'node:stream';
import { whenAborted, type Context } from './context';

export interface StreamOptions {
  /** Asks the client to reconnect elsewhere, or answers a long poll. @default nothing is sent */
  readonly hint?: () => unknown;
  /** Ends a stream that is still open at the bound. @default its destroy() */
  readonly close?: () => unknown;
}

export type EventStream = ServerResponse | Http2ServerResponse;

export interface WebSocketServer {
  readonly clients: Iterable<{ close(code: number, reason: string): void }>;
}

export interface GrpcServer {
  tryShutdown(done: (error?: Error) => void): void;
  forceShutdown(): void;
}

/** "Service Restart" in IANA's registry of WebSocket close codes. */
const SERVICE_RESTART = 1012;

export function holdStream(context: Context, held: EventEmitter, { hint, close }: StreamOptions = {}): void {
  const stream = (held instanceof Http2ServerResponse ? held.stream : held) as Writable;
  if (stream.destroyed) return;
  const end = context.work.begin('stream', stream);
  const attempt = (action?: () => unknown) =>
    new Promise((resolve) => resolve(action?.())).catch((error) => context.timeline.problem('stream', error));
  let isOpen = true;
  const ifOpen = (action: () => unknown) => () => queueMicrotask(() => void (isOpen && action()));
  const forgetHint = whenAborted(
    context.draining,
    ifOpen(() => attempt(hint)),
  );
  const forgetClose = whenAborted(
    context.hangUp,
    ifOpen(() => {
      void attempt(close ?? (() => stream.destroy()));
      end('cancelled');
    }),
  );
  stream.once('close', () => {
    isOpen = false;
    forgetHint();
    forgetClose();
    end();
  });
}

/** An EventSource reconnects by itself when its stream ends. The event lets a client do so sooner. */
export function holdEvents(context: Context, response: EventStream): void {
  const output = response as Writable;
  // The app may write once more before it sees the end.
  output.on('error', () => {});
  holdStream(context, response, {
    hint: () => output.write('retry: 1000\nevent: reconnect\ndata: draining\n\n'),
    close: () => output.end(),
  });
}

export function closeWebSockets({ phases }: Context, server: WebSocketServer): void {
  phases.add('intake', 'WebSockets', () => {
    for (const client of server.clients) client.close(SERVICE_RESTART, 'Reconnect');
  });
}

/** The server sends GOAWAY, and counts as active until its last call has ended. */
export function closeGrpc({ phases, work }: Context, server: GrpcServer): void {
  phases.add('intake', 'gRPC server', () => {
    const end = work.begin('request');
    server.tryShutdown((error) => end(error ? 'unknown' : 'completed'));
  });
  phases.add('pools', 'gRPC server', () => server.forceShutdown());
}
