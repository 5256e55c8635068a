import type { Sample } from '../../lambdas/core/protocol';
import { formatDuration } from '../output';

const COLUMNS = 60;
const ROWS = 4;
const EIGHTHS = ' ▁▂▃▄▅▆▇█';

/** Each column is the highest count in its time, and a count stands until the next. `?` is unknown. */
export function plot(samples: readonly Sample[], startedAt: number): string[] {
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last) return [];
  const spanMs = Math.max(1, last[0] - first[0]);
  const columnOf = (at: number) => Math.min(COLUMNS - 1, Math.floor((COLUMNS * (at - first[0])) / spanMs));
  const counts = Array.from({ length: columnOf(last[0]) + 1 }, (_, column) => {
    const within = samples.filter(([at]) => columnOf(at) === column);
    const shown = within.length > 0 ? within : samples.filter(([at]) => columnOf(at) < column).slice(-1);
    const known = shown.flatMap(([, count]) => count ?? []);
    return known.length > 0 ? Math.max(...known) : null;
  });
  const highest = Math.max(1, ...counts.map((count) => count ?? 0));
  const cell = (count: number | null, row: number) =>
    count === null
      ? row === 0
        ? '?'
        : ' '
      : EIGHTHS[Math.max(0, Math.min(8, Math.ceil((8 * ROWS * count) / highest) - 8 * row))];
  const label = (text: string | number) => String(text).padStart(String(highest).length + 2);
  const [from, to] = [first, last].map(([at]) => `+${formatDuration(at - startedAt)}`) as [string, string];
  return [
    ...Array.from({ length: ROWS }, (_, index) => {
      const cells = counts.map((count) => cell(count, ROWS - 1 - index)).join('');
      return `${label(index === 0 ? highest : '')} │${cells}`.trimEnd();
    }),
    `${label(0)} └${'─'.repeat(COLUMNS)}`,
    `${label('')}  ${from}${to.padStart(COLUMNS - from.length)}`,
  ];
}
