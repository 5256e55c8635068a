import type { IncomingMessage } from 'node:http';

export interface TlsRequest {
  readonly url: string;
  /** The only authority to trust. */
  readonly ca: string;
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: string;
  readonly signal: AbortSignal;
}

export interface TlsResponse {
  readonly status: number;
  readonly body: AsyncIterable<string>;
}

/** For a server with an authority of its own, which fetch cannot be given. */
export async function requestOverTls({ url, body, ...options }: TlsRequest): Promise<TlsResponse> {
  const { request } = await import('node:https');
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    request(url, options, resolve).on('error', reject).end(body),
  );
  return { status: response.statusCode ?? 0, body: response.setEncoding('utf8') };
}
