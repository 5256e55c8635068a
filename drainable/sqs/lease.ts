import pRetry from 'p-retry';
import type { Message } from '../sdk-types';
import type { Queue } from './queue';

/** On top of the SDK's own attempts, since a lost acknowledgement repeats a whole job. */
const ACKNOWLEDGE_RETRIES = { retries: 3, minTimeout: 250 };

/** Keeps one message invisible until it is acknowledged or given back. */
export class Lease {
  private readonly timer: NodeJS.Timeout;
  private readonly extensions = new Set<Promise<unknown>>();

  constructor(
    private readonly queue: Queue,
    readonly message: Message,
    onProblem: (error: unknown) => void,
  ) {
    this.timer = setInterval(() => {
      const extension = queue
        .extend(message)
        .catch(onProblem)
        .finally(() => this.extensions.delete(extension));
      this.extensions.add(extension);
    }, queue.extendEveryMs);
  }

  async acknowledge(): Promise<void> {
    await pRetry(() => this.queue.acknowledge(this.message), ACKNOWLEDGE_RETRIES).finally(() => this.lapse());
  }

  async release(): Promise<void> {
    this.lapse();
    // An extension that arrived after the release would hide the message again.
    await Promise.all(this.extensions);
    await this.queue.release(this.message);
  }

  /** The message comes back when its visibility timeout ends. */
  lapse(): void {
    clearInterval(this.timer);
  }
}
