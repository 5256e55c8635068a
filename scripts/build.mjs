// Compiles the source into dist/, and bundles each Lambda with the SDK that it was tested with.
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

const folders = JSON.parse(readFileSync('tsconfig.json', 'utf8')).include.filter(existsSync);
const common = { platform: 'node', format: 'cjs', logLevel: 'error' };

await Promise.all([
  build({
    ...common,
    entryPoints: folders.map((folder) => `${folder}/**/*.ts`),
    outbase: '.',
    outdir: 'dist',
    target: 'node20',
    supported: { 'dynamic-import': false },
  }),
  ...['drain', 'reconciler'].map((name) =>
    build({
      ...common,
      entryPoints: [`lambdas/${name}.lambda.ts`],
      outfile: `dist/bundles/${name}/index.js`,
      target: 'node24',
      bundle: true,
      minify: true,
      keepNames: true,
      mainFields: ['module', 'main'],
    }),
  ),
]);
chmodSync('dist/cli/main.js', 0o755);
