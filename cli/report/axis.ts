import { formatDuration } from '../output';
import { type Markup, markup } from './markup';

const WIDTH = 560;
export const LEFT = 124;
export const RIGHT = WIDTH - 16;
const AXIS_HEIGHT = 20;
const MOST_TICKS = 8;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

/** One scale for every figure of a page, so that its sides can be compared by eye. */
export function timeAxis(longestMs: number) {
  const tickMs = 1000 * (TICK_SECONDS.find((seconds) => seconds * 1000 * MOST_TICKS >= longestMs) ?? 6 * 3600);
  const endMs = Math.max(1000, longestMs * 1.06);
  const x = (at: number) => LEFT + ((RIGHT - LEFT) * Math.min(at, endMs)) / endMs;
  const ticks = Array.from({ length: Math.floor(endMs / tickMs) + 1 }, (_, index) => index * tickMs);
  const tick = (at: number, height: number) =>
    markup`<path class="grid" d="M${x(at)} 0V${height}"/><text class="faint middle" x="${x(at)}" y="${height + 14}">${formatDuration(at)}</text>`;
  return {
    x,
    figure: (label: string, height: number, content: Markup) =>
      markup`<svg role="img" aria-label="${label}" viewBox="0 0 ${WIDTH} ${height + AXIS_HEIGHT}">${ticks.map((at) => tick(at, height))}${content}</svg>`,
  };
}

export type Axis = ReturnType<typeof timeAxis>;
