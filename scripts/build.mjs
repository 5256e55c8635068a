// Builds dist/, but for the type declarations, which types.mjs adds.
import { chmodSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { buildDrainable } from './build/drainable.mjs';
import { buildFunctions } from './build/functions.mjs';
import { buildModules } from './build/modules.mjs';

const outputs = new Map((await Promise.all([buildModules(), buildFunctions(), buildDrainable()])).flat());

// A command that is running keeps its files, and the output of a deleted source cannot shadow a new folder.
for (const [path, contents] of outputs) {
  mkdirSync(dirname(path), { recursive: true });
  if (!existsSync(path) || !readFileSync(path).equals(Buffer.from(contents))) writeFileSync(path, contents);
}
for (const path of readdirSync('dist', { recursive: true }).map((name) => resolve('dist', name))) {
  if (/\.(js|sh|ps1|txt)$/.test(path) && !outputs.has(path)) rmSync(path);
}
chmodSync('dist/cli/main.js', 0o755);
