import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { UnitOptions } from './unit';

/** The settings that a rehearsal models, from a unit's drop-ins. The last file by name wins. */
export function readDropIns(unitDirectory: string, id: string): Partial<UnitOptions> {
  const directory = join(unitDirectory, `${id}.d`);
  const files = existsSync(directory) ? readdirSync(directory).filter((file) => file.endsWith('.conf')) : [];
  const text = files
    .sort()
    .map((file) => readFileSync(join(directory, file), 'utf8'))
    .join('\n');
  const last = (pattern: RegExp) => [...text.matchAll(pattern)].at(-1)?.[1];
  const restart = last(/^Restart=(no|always|on-failure)$/gm) as UnitOptions['restart'];
  const stopSeconds = last(/^TimeoutStopSec=(\d+)$/gm);
  return { ...(restart && { restart }), ...(stopSeconds && { stopTimeoutSeconds: Number(stopSeconds) }) };
}
