import { isDenied, isOverload, isThrottled } from '../aws/errors';

interface Waiter<Request, Reply> {
  readonly request: Request;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

/** Long enough for the steps of a batch, each slowed by its own reads of the table, to reach the same call. */
const LINGER_MS = 100;
/** The longest pause before a throttled call is made again. */
const RETRY_MS = 500;

/** Turns the calls that many steps make at about the same time into one. A lone step's calls go straight through. */
export class Combiner {
  /** Set while one invocation runs the steps of several drains. */
  isBatching = false;
  /** Until then, a throttled call that serves several is made again. Its failure would cost each of them a retry. */
  retriesUntil = 0;
  private readonly gathering = new Map<string, Waiter<never, unknown>[]>();

  /** Every request under `key` gets the reply to one call. Callers find their own part in it. */
  together<Request, Reply>(
    key: string,
    limit: number,
    request: Request,
    call: (requests: Request[]) => Promise<Reply>,
  ): Promise<Reply> {
    if (!this.isBatching) return call([request]);
    return new Promise<Reply>((resolve, reject) => {
      let waiters = this.gathering.get(key) as Waiter<Request, Reply>[] | undefined;
      if (!waiters || waiters.length >= limit) {
        const batch: Waiter<Request, Reply>[] = (waiters = []);
        this.gathering.set(key, batch as Waiter<never, unknown>[]);
        setTimeout(() => {
          if (this.gathering.get(key) === batch) this.gathering.delete(key);
          void send(batch, call, this.retriesUntil);
        }, LINGER_MS);
      }
      waiters.push({ request, resolve, reject });
    });
  }

  /** For a read that is the same for all. It is made after each of them has asked, so none gets an older answer. */
  shared<Reply>(key: string, call: () => Promise<Reply>): Promise<Reply> {
    return this.together(key, Infinity, undefined, call);
  }
}

async function send<Request, Reply>(
  batch: Waiter<Request, Reply>[],
  call: (requests: Request[]) => Promise<Reply>,
  retriesUntil: number,
): Promise<void> {
  try {
    const reply = await call(batch.map(({ request }) => request));
    batch.forEach((waiter) => waiter.resolve(reply));
  } catch (error) {
    if (isThrottled(error) && batch.length > 1 && Date.now() < retriesUntil)
      return void setTimeout(() => void send(batch, call, retriesUntil), Math.random() * RETRY_MS);
    const alike = batch.every(({ request }) => request === batch[0]?.request);
    if (alike || isOverload(error) || (isDenied(error) && !namesInstance(error)))
      return batch.forEach((waiter) => waiter.reject(error));
    // AWS turns a whole call down for one bad instance, so halve the batch until that one stands alone.
    await send(batch.slice(0, batch.length / 2), call, retriesUntil);
    await send(batch.slice(batch.length / 2), call, retriesUntil);
  }
}

const namesInstance = (error: unknown) => (error as Error).message.includes(':instance/');
