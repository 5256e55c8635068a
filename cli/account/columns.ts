import Table from 'cli-table3';
import { printable } from '../output';

const EDGES =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left-mid mid mid-mid right right-mid';
const chars = { ...Object.fromEntries(EDGES.split(' ').map((edge) => [edge, ''])), left: '  ', middle: '  ' };

/** Indented, without borders, and safe for a terminal whatever the cells hold. */
export function columns(rows: readonly (readonly string[])[]): string {
  const table = new Table({ chars, style: { 'padding-left': 0, 'padding-right': 0, border: [] } });
  for (const row of rows) table.push(row.map(printable));
  return table.toString().replace(/ +$/gm, '');
}
