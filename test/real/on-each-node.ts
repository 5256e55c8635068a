/** Runs its arguments as a command, once on the oldest Node that is supported and once on the recommended one. */
import { spawnSync } from 'node:child_process';
import { nodeFolder, OLDEST_NODE, RECOMMENDED_NODE } from './support/nodes';

const [program, ...args] = process.argv.slice(2);
for (const folder of new Set([OLDEST_NODE, RECOMMENDED_NODE].map(nodeFolder))) {
  const options = { env: { ...process.env, PATH: `${folder}:${process.env.PATH}` }, stdio: 'inherit' } as const;
  spawnSync('node', ['--print', '`On Node ${process.version}:`'], options);
  const { status } = spawnSync(program, args, options);
  if (status !== 0) process.exit(status ?? 1);
}
