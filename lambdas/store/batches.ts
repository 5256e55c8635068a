/** Where invocations leave their tasks for a batch, and batches their answers. Any of it may be lost without harm. */
import { expiryIn, IS_NEW, type Table } from './table';

const KEPT_SECONDS = 3600;
const keyOf = (name: string, sk: string) => ({ pk: `batch ${name}`, sk });
const pad = (position: number) => String(position).padStart(6, '0');

interface Answer<Reply> {
  readonly askedAt: number;
  readonly reply: Reply;
}

export function batchesApi(table: Table) {
  return {
    /** How many have arrived in this window before the caller. */
    async arrive(window: string): Promise<number> {
      const key = keyOf(window, 'count');
      const values = { ':one': 1, ':expiry': expiryIn(KEPT_SECONDS) };
      const count = await table.update<{ arrived: number }>(key, 'ADD arrived :one SET expiresAt = :expiry', values);
      return count!.arrived - 1;
    },

    /** Counts `arrived` for a window that has not begun. One that has keeps its own count. */
    preset: (window: string, arrived: number) =>
      table.put(keyOf(window, 'count'), { arrived, expiresAt: expiryIn(KEPT_SECONDS) }, IS_NEW),

    leave: (batch: string, position: number, task: object) =>
      table.put(keyOf(batch, pad(position)), { task: JSON.stringify(task), expiresAt: expiryIn(KEPT_SECONDS) }),

    collect: async <Task>(batch: string) =>
      (await table.all<{ task: string }>(`batch ${batch}`)).map(({ task }) => JSON.parse(task) as Task),

    leaveAnswer: (read: string, answer: Answer<unknown>) =>
      table.put(keyOf(read, 'answer'), { answer: JSON.stringify(answer), expiresAt: expiryIn(KEPT_SECONDS) }),

    async findAnswer<Reply>(read: string) {
      const found = await table.get<{ answer: string }>(keyOf(read, 'answer'));
      return found && (JSON.parse(found.answer) as Answer<Reply>);
    },
  };
}

export type Batches = ReturnType<typeof batchesApi>;
