import { inspect } from 'node:util';
import { messageOf, type Timeline } from './timeline';

const PHASES = ['intake', 'schedulers', 'work', 'pools', 'telemetry'] as const;
export type Phase = (typeof PHASES)[number];

/** `signal` aborts when the phase's time is up. */
export type Close = (signal: AbortSignal) => unknown;

/** Tells whether `work` ended in time. */
export async function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<false>((resolve) => {
    if (ms !== Infinity) timer = setTimeout(resolve, Math.max(0, ms), false);
  });
  return Promise.race([work.then(() => true), late]).finally(() => clearTimeout(timer));
}

/** Phases run in order and their parts side by side. A phase gets an equal share of the budget that is left. */
export class Phases {
  private readonly waiting = new Map<Phase, { name: string; close: Close }[]>(PHASES.map((phase) => [phase, []]));

  constructor(
    private budgetMs: number,
    private readonly timeline: Timeline,
  ) {}

  add(phase: Phase, name: string, close: Close): void {
    if (!PHASES.includes(phase)) throw new TypeError(`There is no phase ${inspect(phase)}. Use ${PHASES.join(', ')}.`);
    if (typeof close !== 'function') throw new TypeError(`Give the function that closes ${name} after its name.`);
    const parts = this.waiting.get(phase);
    // An app that is still starting can add a part after its phase has run.
    if (parts) parts.push({ name, close });
    else void this.runPart(phase, name, close, this.budgetMs);
  }

  async run(phase: Phase): Promise<void> {
    const shareMs = this.budgetMs / Math.max(1, [...this.waiting.values()].filter(({ length }) => length > 0).length);
    const parts = this.waiting.get(phase) ?? [];
    this.waiting.delete(phase);
    const startedAt = Date.now();
    await Promise.all(parts.map(({ name, close }) => this.runPart(phase, name, close, shareMs)));
    this.budgetMs -= Math.min(shareMs, Date.now() - startedAt);
  }

  private async runPart(phase: Phase, name: string, close: Close, limitMs: number): Promise<void> {
    const startedAt = Date.now();
    const timeUp = new AbortController();
    let error: string | undefined;
    try {
      if (!(await within(limitMs, Promise.resolve(close(timeUp.signal))))) {
        error = `It did not end within ${Math.round(limitMs)} ms.`;
        timeUp.abort();
      }
    } catch (thrown) {
      error = messageOf(thrown);
    }
    this.timeline.record({ event: 'part', phase, name, durationMs: Date.now() - startedAt, error });
  }
}
