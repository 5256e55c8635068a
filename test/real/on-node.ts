/** Runs a command on the `oldest` Node that is supported, or on the `recommended` one. */
import { spawnSync } from 'node:child_process';
import { nodeFolder, OLDEST_NODE, RECOMMENDED_NODE } from './support/nodes';

const [which, program, ...args] = process.argv.slice(2);
const folder = nodeFolder({ oldest: OLDEST_NODE, recommended: RECOMMENDED_NODE }[which]);
const options = { env: { ...process.env, PATH: `${folder}:${process.env.PATH}` }, stdio: 'inherit' } as const;
spawnSync('node', ['--print', '`On Node ${process.version}:`'], options);
process.exit(spawnSync(program, args, options).status ?? 1);
