import { EventEmitter, once, setMaxListeners } from 'node:events';

/** A chore, such as an open poll, keeps the app busy but is no item to account for. */
export type Kind = 'request' | 'stream' | 'job' | 'chore';
export type Outcome = 'completed' | 'cancelled' | 'unknown';
export type End = (outcome?: Outcome) => void;

export type Counts = Readonly<Record<'active' | Outcome, number>>;

interface Item {
  readonly kind: Kind;
  overdue?: boolean;
}

export class NotAdmitted extends Error {
  override name = 'NotAdmitted';

  constructor() {
    super('This instance is draining and starts no new job. Hand the job to another instance.');
  }
}

/** What is running, and what became of the items that ended during the drain. */
export class Work {
  private readonly running = new Map<object, Item>();
  private readonly ended = { completed: 0, cancelled: 0, unknown: 0 };
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly interruption = new AbortController();
  private isTallying = false;

  /** Aborts when running jobs must save and stop. */
  readonly signal: AbortSignal = this.interruption.signal;

  constructor() {
    setMaxListeners(0, this.signal);
  }

  /** An item replaces an earlier one of the same owner, as when a request turns out to be a stream. */
  begin(kind: Kind, owner: object = {}): End {
    const item = { kind };
    this.running.set(owner, item);
    return (outcome = 'completed') => {
      if (this.running.get(owner) !== item) return;
      this.running.delete(owner);
      if (this.isTallying && kind !== 'chore') this.ended[outcome]++;
      this.changes.emit('change');
    };
  }

  /** A job that fails in its own way while it should be saving may have saved nothing. */
  outcomeOfFailure(error: unknown): Outcome {
    const stoppedAsTold = (error as Error | undefined)?.name === 'AbortError';
    return this.signal.aborted && !stoppedAsTold ? 'unknown' : 'cancelled';
  }

  startTally(): void {
    this.isTallying = true;
  }

  interrupt(): void {
    this.interruption.abort();
  }

  /** What runs now is unknown until it ends. */
  markOverdue(): void {
    for (const item of this.running.values()) item.overdue = item.kind !== 'chore';
  }

  count(kind?: Kind): number {
    return kind ? [...this.running.values()].filter((item) => item.kind === kind).length : this.running.size;
  }

  get counts(): Counts {
    const overdue = [...this.running.values()].filter((item) => item.overdue).length;
    return { active: this.count(), ...this.ended, unknown: this.ended.unknown + overdue };
  }

  async idle(kind?: Kind): Promise<void> {
    while (this.count(kind) > 0) await once(this.changes, 'change');
  }
}
