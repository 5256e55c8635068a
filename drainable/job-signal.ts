import { getEventListeners, setMaxListeners } from 'node:events';
import { whenAborted } from './context';

/**
 * Runs a job with a signal of its own that follows `told`. A job that learns of the abort and then returns may have
 * left its work undone, so it is taken to have thrown the reason. One that never learns of it has finished.
 */
export async function runWithSignal<Result>(
  told: AbortSignal,
  run: (signal: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  let hasLearnt = false;

  for (const property of ['aborted', 'reason', 'throwIfAborted']) {
    Object.defineProperty(signal, property, {
      get() {
        hasLearnt ||= told.aborted;
        return Reflect.get(AbortSignal.prototype, property, signal) as unknown;
      },
    });
  }
  // AbortSignal.any adds no listener. Its only trace is a new symbol on each of its sources.
  const symbolsAtFirst = Object.getOwnPropertySymbols(signal).length;
  const forget = whenAborted(told, () => {
    const isListening =
      getEventListeners(signal, 'abort').length > 0 || Object.getOwnPropertySymbols(signal).length > symbolsAtFirst;
    controller.abort(told.reason);
    // Node's own look at the signal, as it aborts it, is not the job's.
    hasLearnt = isListening;
  });

  try {
    const result = await run(signal);
    if (hasLearnt) throw told.reason;
    return result;
  } finally {
    forget();
  }
}
