import { readFileSync, writeFileSync } from 'node:fs';
import { sleep } from '../clock';

export interface FinishedJob {
  readonly id: string;
  readonly instanceId: string;
  readonly at: number;
}

/** The jobs that were promised, against the lines that the apps themselves write when they finish one. */
export class Jobs {
  private readonly sources: (() => string[])[] = [];

  constructor(readonly ledger: string) {
    writeFileSync(ledger, '');
  }

  expect(idsOf: () => string[]) {
    this.sources.push(idsOf);
  }

  get finished(): FinishedJob[] {
    const lines = readFileSync(this.ledger, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line) as FinishedJob);
  }

  get unfinished(): string[] {
    const done = new Set(this.finished.map(({ id }) => id));
    return this.sources.flatMap((idsOf) => idsOf()).filter((id) => !done.has(id));
  }

  /** Waits until every job is done, or until the time by which it would have been. */
  async settled(by: number) {
    while (this.unfinished.length > 0 && Date.now() < by) await sleep(100);
  }

  get tally() {
    const { finished } = this;
    const done = new Set(finished.map(({ id }) => id)).size;
    return { done, lost: this.unfinished.length, duplicated: finished.length - done };
  }
}
