import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { UnitOptions } from './unit';

/** Where shims/docker.sh keeps a container's restart policy. */
const DOCKER_POLICY = 'docker.conf';

/** A boot empties /run/systemd/system, but Docker remembers. */
export function dropRuntimeFiles(unitDirectory: string): void {
  if (!existsSync(unitDirectory)) return;
  for (const file of readdirSync(unitDirectory, { recursive: true, encoding: 'utf8' })) {
    if (!file.endsWith('.d') && !file.endsWith(DOCKER_POLICY)) rmSync(join(unitDirectory, file));
  }
}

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
