import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../context';
import { runWithSignal } from '../job-signal';
import { numberIn } from '../options';
import type { Message, SdkClient } from '../sdk-types';
import type { Outcome } from '../work';
import { Lease } from './lease';
import { openQueue, type Queue, type QueueSettings } from './queue';

export interface ConsumeOptions {
  readonly queueUrl: string;
  /** An `SQSClient`. @default a client with the SDK's own settings */
  readonly client?: SdkClient;
  /** How many messages are handled at once. @default 1 */
  readonly concurrency?: number;
  /** Renewed for as long as a job runs, so it is how soon a dead worker's job comes back. @default 30 */
  readonly visibilitySeconds?: number;
  /** The length of a long poll, and so of an idle worker's drain. @default 10 */
  readonly waitSeconds?: number;
}

/** Returns only once the work is durable. When `signal` aborts, it saves its progress, and returns or throws its reason. */
export type MessageHandler = (message: Message, signal: AbortSignal) => unknown;

const PAUSE_AFTER_FAILURE_MS = 1000;

class Consumer {
  private readonly held = new Set<Lease>();
  private readonly slots = new EventEmitter();

  constructor(
    private readonly context: Context,
    private readonly handle: MessageHandler,
    private readonly concurrency: number,
  ) {}

  /**
   * An open poll is waited for and never aborted: SQS may already have given it a message, which would then stay
   * invisible with nobody to give it back.
   */
  async poll(settings: QueueSettings): Promise<void> {
    const { draining } = this.context;
    const queue = await openQueue(settings);
    while (!draining.aborted) {
      if (this.held.size >= this.concurrency) await once(this.slots, 'free');
      else if (!(await this.receive(queue))) await sleep(PAUSE_AFTER_FAILURE_MS);
    }
  }

  /** For jobs that did not stop when they were told to. They end with the process. */
  async releaseHeld(): Promise<void> {
    await Promise.all([...this.held].map((lease) => lease.release()));
  }

  private async receive(queue: Queue): Promise<boolean> {
    const end = this.context.work.begin('chore');
    try {
      for (const message of await queue.receive(this.concurrency - this.held.size)) void this.take(queue, message);
      return true;
    } catch (error) {
      this.problem('receive')(error);
      return false;
    } finally {
      end();
    }
  }

  private async take(queue: Queue, message: Message): Promise<void> {
    const end = this.context.work.begin('job');
    const lease = new Lease(queue, message, this.problem('extend', message));
    this.held.add(lease);
    end(await (this.context.draining.aborted ? this.giveBack(lease, 'cancelled') : this.process(lease)));
    this.held.delete(lease);
    this.slots.emit('free');
  }

  private async process(lease: Lease): Promise<Outcome> {
    const { work } = this.context;
    try {
      await runWithSignal(work.signal, (signal) => this.handle(lease.message, signal));
    } catch (error) {
      const outcome = work.outcomeOfFailure(error);
      if (!work.signal.aborted || outcome === 'unknown') this.problem('handle', lease.message)(error);
      if (work.signal.aborted) return this.giveBack(lease, outcome);
      // Giving it back at once would spend a failing job's attempts in a moment.
      lease.lapse();
      return outcome;
    }
    return this.settle(lease.acknowledge(), 'completed', this.problem('acknowledge', lease.message));
  }

  private giveBack(lease: Lease, outcome: Outcome): Promise<Outcome> {
    return this.settle(lease.release(), outcome, this.problem('release', lease.message));
  }

  private async settle(call: Promise<void>, outcome: Outcome, onProblem: (error: unknown) => void): Promise<Outcome> {
    try {
      await call;
      return outcome;
    } catch (error) {
      onProblem(error);
      return 'unknown';
    }
  }

  private problem(action: string, message?: Message) {
    const name = message ? `SQS ${action} ${message.MessageId}` : `SQS ${action}`;
    return (error: unknown) => this.context.timeline.problem(name, error);
  }
}

export function consume(context: Context, options: ConsumeOptions, handle: MessageHandler): void {
  const { queueUrl, client, concurrency = 1, visibilitySeconds = 30, waitSeconds = 10 } = options;
  if (!URL.canParse(queueUrl)) throw new TypeError("consume needs the queue's URL as queueUrl.");
  if (typeof handle !== 'function') throw new TypeError('Give consume the function that handles a message.');
  const whole = { whole: true };
  const consumer = new Consumer(context, handle, numberIn('concurrency', concurrency, 1, 10_000, whole));
  void consumer.poll({
    queueUrl,
    client,
    visibilitySeconds: numberIn('visibilitySeconds', visibilitySeconds, 1, 43_200, whole),
    waitSeconds: numberIn('waitSeconds', waitSeconds, 1, 20, whole),
  });
  context.phases.add('pools', 'SQS consumer', () => consumer.releaseHeld());
}
