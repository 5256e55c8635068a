import { Agent, get } from 'node:http';
import { finished } from 'node:stream/promises';

export interface Destination {
  readonly instanceId: string;
  readonly address: string;
  readonly port: number;
}

export interface Exchange {
  readonly path: string;
  readonly instanceId?: string;
  readonly sentAt: number;
  endedAt?: number;
  /** Why it failed, if it did. */
  error?: string;
}

/** An ALB's default idle timeout. */
const SILENCE_MS = 60_000;

/** Clients behind a load balancer: each request goes once, over kept-alive connections, and is never retried. */
export class Traffic {
  readonly exchanges: Exchange[] = [];
  private readonly agent = new Agent({ keepAlive: true });
  private readonly inFlight = new Set<Promise<unknown>>();
  private readonly timers: NodeJS.Timeout[] = [];

  /** Sends a request every `everyMs`, to each of the destinations of the moment in turn. */
  flow(everyMs: number, destinations: () => Destination[], pathOf: (serial: number) => string | undefined) {
    let turn = 0;
    const tick = () => {
      const path = pathOf(this.exchanges.length);
      const open = destinations();
      if (path !== undefined) void this.send(path, open[turn++ % open.length]);
    };
    this.timers.push(setInterval(tick, everyMs));
  }

  async send(path: string, to: Destination | undefined): Promise<Exchange> {
    const exchange: Exchange = { path, instanceId: to?.instanceId, sentAt: Date.now() };
    this.exchanges.push(exchange);
    const answered = this.request(path, to).catch((error: NodeJS.ErrnoException) => {
      exchange.error = error.code ?? error.message;
    });
    this.inFlight.add(answered);
    await answered;
    this.inFlight.delete(answered);
    return Object.assign(exchange, { endedAt: Date.now() });
  }

  /** Sends no more, and waits for the answers that are due. */
  async finish() {
    this.timers.splice(0).forEach(clearInterval);
    await Promise.all(this.inFlight);
  }

  close() {
    this.timers.splice(0).forEach(clearInterval);
    this.agent.destroy();
  }

  private request(path: string, to: Destination | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      if (!to) return reject(new Error('no instance was in service'));
      const options = { host: to.address, port: to.port, path, agent: this.agent, timeout: SILENCE_MS };
      const request = get(options, (response) => {
        if ((response.statusCode ?? 0) >= 400) reject(new Error(`HTTP ${response.statusCode}`));
        finished(response.resume()).then(resolve, reject);
      });
      request.on('error', reject).on('timeout', () => request.destroy(new Error('no answer')));
    });
  }
}
