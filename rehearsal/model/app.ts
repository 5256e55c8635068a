/** An app on the virtual clock. It knows the truth about its own work, which the checkers hold against the record. */

import type { Items } from '../../lambdas/core/protocol';

export const QUIRKS = ['answers-nonsense', 'refuses-to-drain', 'ignores-sigterm', 'crashes'] as const;
export type Quirk = (typeof QUIRKS)[number];

export class ModelApp {
  readonly startedAt = Date.now();
  readyAt = 0;
  /** Counted on top of its one piece of work, while that lasts. */
  extraWork = 0;
  /** It has work until then. */
  busyUntil = 0;
  /** How long it takes to exit after its stop signal. */
  stopMs = 0;
  /** With the quirk `crashes`, it dies halfway through its work. */
  crashesAt = Infinity;
  items?: Items;
  refusingSince?: number;
  signalledAt?: number;
  ended?: { readonly at: number; readonly how: 'clean' | 'killed' | 'shut-down' };

  constructor(readonly quirk?: Quirk) {}

  workFor(ms: number): this {
    this.busyUntil = Date.now() + ms;
    if (this.quirk === 'crashes') this.crashesAt = Date.now() + ms / 2;
    return this;
  }

  get isRunning(): boolean {
    return !this.ended && Date.now() < this.crashesAt;
  }

  /** What its probe answers; null is no count. */
  get activeWork(): number | null {
    if (!this.isRunning || this.quirk === 'answers-nonsense') return null;
    return Date.now() < this.busyUntil ? 1 + this.extraWork : 0;
  }

  /** When its probe's answer next changes. */
  get changesAt(): number {
    return Math.min(...[this.busyUntil, this.crashesAt].filter((at) => at > Date.now()));
  }

  stopAdmission(): boolean {
    if (!this.isRunning || this.quirk === 'refuses-to-drain') return false;
    this.refusingSince ??= Date.now();
    return true;
  }

  end(how: NonNullable<ModelApp['ended']>['how']) {
    if (this.isRunning) this.ended = { at: Date.now(), how };
  }
}
