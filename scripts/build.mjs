// Compiles the source into dist/, and bundles each Lambda with the SDK that it was tested with.
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

const folders = JSON.parse(readFileSync('tsconfig.json', 'utf8')).include.filter(existsSync);
const common = { platform: 'node', format: 'cjs', logLevel: 'error' };

const lambda = {
  ...common,
  target: 'node24',
  bundle: true,
  minify: true,
  keepNames: true,
  mainFields: ['module', 'main'],
};

/** What only some workloads need is a file of its own, which no other stack's cold start has to read. */
const OPTIONAL = {
  'cloud-map': 'lambdas/aws/cloud-map.ts',
  ecs: 'lambdas/clusters/ecs/index.ts',
  eks: 'lambdas/clusters/eks/index.ts',
};
const loadOptionalApart = {
  name: 'optional',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.+\/(aws\/cloud-map|e[ck]s\/index)\.js$/ }, ({ path }) => ({
      path: `./${Object.keys(OPTIONAL).find((name) => path.includes(name))}.js`,
      external: true,
    })),
};

await Promise.all([
  build({ ...lambda, entryPoints: OPTIONAL, outdir: 'dist/bundles/drain' }),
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
      ...lambda,
      entryPoints: [`lambdas/${name}.lambda.ts`],
      outfile: `dist/bundles/${name}/index.js`,
      plugins: [loadOptionalApart],
      supported: { 'dynamic-import': false },
    }),
  ),
]);
chmodSync('dist/cli/main.js', 0o755);
