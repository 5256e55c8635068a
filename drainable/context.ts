import type { Phases } from './phases';
import type { Timeline } from './timeline';
import type { Work } from './work';

/** What servers, streams and consumers need of their drain. */
export interface Context {
  readonly work: Work;
  readonly phases: Phases;
  readonly timeline: Timeline;
  readonly isReady: () => boolean;
  /** Aborts when no new work is admitted. */
  readonly draining: AbortSignal;
  /** Aborts when streams and idle connections have had their time to leave. */
  readonly hangUp: AbortSignal;
}

/** Calls `listener` when the signal aborts, or now if it has. Returns the way to cancel. */
export function whenAborted(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}
