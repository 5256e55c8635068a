import { install } from '@sinonjs/fake-timers';

export interface VirtualClockOptions {
  /** Seeds `Math.random`, which the SDK and the interpreter use for jitter. */
  readonly seed?: number;
  /** Schedules tick for ever, so a run that is stuck may never run out of timers. Four days by default. */
  readonly limitMs?: number;
  /** Epoch milliseconds. A fixed date by default, so that runs repeat. */
  readonly start?: number;
}

export interface VirtualClock {
  elapsedMs(): number;
  pendingTimers(): number;
}

const START = Date.UTC(2027, 0, 1);
const FOUR_DAYS_MS = 4 * 24 * 3_600_000;

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** A repeatable stand-in for `Math.random`: a Weyl sequence through an integer hash. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Node's own `AbortSignal.timeout` does not go through `setTimeout`. */
function timeoutSignal(ms: number): AbortSignal {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError')), ms);
  return controller.signal;
}

const realWorkIsUnderWay = () =>
  process.getActiveResourcesInfo().some((kind) => /^(Immediate|FSReq|CloseReq)/.test(kind));

/**
 * Runs `body` on a clock that jumps to the next timer whenever promises, immediates and file reads have all settled.
 * It does not wait for sockets or child processes. One run at a time, since the clock is global.
 */
export async function withVirtualClock<T>(
  body: (clock: VirtualClock) => Promise<T>,
  { seed = 1, limitMs = FOUR_DAYS_MS, start = START }: VirtualClockOptions = {},
): Promise<T> {
  const clock = install({ now: start, toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date'] });
  const real = {
    random: Math.random,
    timeout: AbortSignal.timeout.bind(AbortSignal),
    now: performance.now.bind(performance),
  };
  const elapsedMs = () => clock.now - start;
  Math.random = seededRandom(seed);
  AbortSignal.timeout = timeoutSignal;
  performance.now = elapsedMs;
  try {
    let settled = false;
    const result = body({ elapsedMs, pendingTimers: () => clock.countTimers() });
    const markSettled = () => (settled = true);
    void result.then(markSettled, markSettled);
    for (;;) {
      await new Promise((resolve) => setImmediate(resolve));
      if (realWorkIsUnderWay()) continue;
      if (settled) return await result;
      if (clock.countTimers() === 0)
        throw new Error(`Deadlock at ${elapsedMs()} ms: no timer is left to end the wait.`);
      if (elapsedMs() > limitMs) throw new Error(`Still waiting after the limit of ${limitMs} virtual ms.`);
      clock.next();
    }
  } finally {
    clock.uninstall();
    Math.random = real.random;
    AbortSignal.timeout = real.timeout;
    performance.now = real.now;
  }
}
