import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { sleep } from '../clock';

export interface LedgerEntry {
  readonly event: 'started' | 'checkpointed' | 'done';
  readonly id: string;
  readonly instanceId: string;
  readonly at: number;
  /** How far the job had come. */
  readonly step?: number;
}

/** The jobs that were promised, against the lines that the apps themselves write about them. */
export class Jobs {
  private readonly sources: (() => string[])[] = [];

  constructor(readonly ledger: string) {
    writeFileSync(ledger, '');
  }

  expect(idsOf: () => string[]) {
    this.sources.push(idsOf);
  }

  /** For jobs that a client, and not the app, has found to be done. */
  confirm(ids: readonly string[], instanceId: string) {
    const entries = ids.map((id): LedgerEntry => ({ event: 'done', id, instanceId, at: Date.now() }));
    appendFileSync(this.ledger, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  }

  get entries(): LedgerEntry[] {
    const lines = readFileSync(this.ledger, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line) as LedgerEntry);
  }

  get finished(): LedgerEntry[] {
    return this.entries.filter(({ event }) => event === 'done');
  }

  get unfinished(): string[] {
    const done = new Set(this.finished.map(({ id }) => id));
    return this.sources.flatMap((idsOf) => idsOf()).filter((id) => !done.has(id));
  }

  /** Waits until every job is done, or until the time by which it would have been. */
  async settled(by: number) {
    while (this.unfinished.length > 0 && Date.now() < by) await sleep(100);
  }

  /** A job ran again if it was finished twice, or was started again other than from a checkpoint. */
  get tally() {
    const { entries } = this;
    const times = (id: string, event: LedgerEntry['event']) =>
      entries.filter((entry) => entry.id === id && entry.event === event).length;
    const ids = [...new Set(entries.map(({ id }) => id))];
    const ranAgain = (id: string) => times(id, 'done') > 1 || times(id, 'started') - times(id, 'checkpointed') > 1;
    const done = ids.filter((id) => times(id, 'done') > 0).length;
    return { done, lost: this.unfinished.length, duplicated: ids.filter(ranAgain).length };
  }
}
