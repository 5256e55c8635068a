/** The two ways into the gateway: in process for the SDK, and over loopback for any other client. */
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type Caller, type Gateway, USER } from './gateway';
import { REGION } from './service';

/** The discard port on loopback: nothing is ever sent there. */
export const NOWHERE = 'http://127.0.0.1:9';
const endpoint = { url: new URL(NOWHERE) };

interface SdkRequest {
  readonly headers: Record<string, string>;
  readonly method?: string;
  readonly path?: string;
  readonly body?: string | Uint8Array;
}

export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(Object.assign(new Error('Request aborted'), { name: 'AbortError' }));
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Every setting is given, so that a client never reads the environment or a file of the user's. */
export function clientConfig(gateway: Gateway, caller: Caller) {
  async function handle({ headers, method, path, body = '' }: SdkRequest, options?: { abortSignal?: unknown }) {
    const signal = options?.abortSignal as AbortSignal | undefined;
    if (signal?.aborted) throw Object.assign(new Error('Request aborted'), { name: 'AbortError' });
    const request = { headers, method, path, body: typeof body === 'string' ? body : new TextDecoder().decode(body) };
    const answer = gateway.answer(request, caller);
    const response = await (signal ? abortable(answer, signal) : answer);
    return { response: { ...response, body: Buffer.from(response.body) } };
  }
  return {
    region: REGION,
    endpoint: NOWHERE,
    endpointProvider: () => endpoint,
    credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
    signer: { sign: <T>(request: T) => Promise.resolve(request) },
    requestHandler: { handle },
    maxAttempts: 3,
    retryMode: 'standard',
    defaultsMode: 'legacy' as const,
    accountIdEndpointMode: 'disabled' as const,
    authSchemePreference: [] as string[],
    useDualstackEndpoint: false,
    useFipsEndpoint: false,
    disableClockSkewCorrection: true,
    userAgentAppId: 'rehearsal',
    defaultUserAgentProvider: () => Promise.resolve([]),
  };
}

export type ClientConfig = ReturnType<typeof clientConfig>;

export async function serve(gateway: Gateway, port: number): Promise<{ server: Server; url: string }> {
  const server = createServer((request, response) => {
    // Browsers name the page's origin, and no web page has any business here.
    if (request.headers.origin) return void response.writeHead(403).end();
    text(request)
      .then((body) =>
        gateway.answer({ headers: request.headers, method: request.method, path: request.url, body }, USER),
      )
      .then(({ statusCode, headers, body }) => response.writeHead(statusCode, headers).end(body))
      .catch((error: NodeJS.ErrnoException) =>
        error.code === 'ECONNRESET'
          ? response.destroy()
          : response.writeHead(400, { 'content-type': 'text/plain' }).end(error.message),
      );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
