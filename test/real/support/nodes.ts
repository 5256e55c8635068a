import { dirname, join } from 'node:path';
import { condaEnvironment, Unavailable } from './install';

/** The oldest release that `engines` allows, and the one that the manual recommends. */
export const OLDEST_NODE = '20.19';
export const RECOMMENDED_NODE = '24';

/** The folder that holds `node` and `npm` of this release, from conda-forge. If it has none, the machine's own stand in. */
export function nodeFolder(release: string): string {
  try {
    return join(condaEnvironment('node', [`nodejs=${release}`]), 'bin');
  } catch (error) {
    // CI may do without only on Arm, for which conda-forge has few builds.
    if (!(error instanceof Unavailable) || (process.env.REQUIRE_NODES && process.arch === 'x64')) throw error;
    process.stderr.write(`SKIPPED Node ${release}, and using ${process.version} in its place: ${error.message}\n`);
    return dirname(process.execPath);
  }
}
