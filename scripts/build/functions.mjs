// dist/bundles/: the code of each Lambda function, with the SDK that it was tested with.
import { readFileSync, readdirSync } from 'node:fs';
import { basename, dirname, resolve, sep } from 'node:path';
import { build } from 'esbuild';
import { filesOf, minified } from './common.mjs';
import { noticesFor } from './notices.mjs';

const BUNDLES = 'dist/bundles';

/**
 * The `calls.ts` of a traffic source, a cluster or the alerts is a file of its own, which only a workload that needs it has to
 * read. Those that nearly every drain needs stay in the handler's file.
 */
const INLINED = ['target-groups', 'classic'];
const optional = readdirSync('lambdas', { recursive: true })
  .filter((path) => basename(path) === 'calls.ts')
  .map((path) => [basename(dirname(path)), `lambdas/${path.replaceAll(sep, '/')}`])
  .filter(([name]) => !INLINED.includes(name));
const optionalOf = (functionName, folders) =>
  Object.fromEntries(
    optional
      .filter(([, path]) => folders.includes(path.split('/')[1]))
      .map(([name, path]) => [`${functionName}/${name}`, path]),
  );
const placeCalls = (inlined) => ({
  name: 'calls',
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^\.\/calls\.js$/ }, ({ resolveDir }) => ({
      path: `./${basename(resolveDir)}.js`,
      external: true,
    }));
    // esbuild keeps the unused parts of a module that is imported dynamically, which would add 470 KB of the SDK.
    onLoad({ filter: /lambdas.\w+.[\w-]+.index\.ts$/ }, ({ path }) => {
      if (!inlined.includes(basename(dirname(path)))) return undefined;
      const source = readFileSync(path, 'utf8').replace("await import('./calls.js')", 'calls');
      return { contents: `import * as calls from './calls';\n${source}`, loader: 'ts' };
    });
  },
});

// The registrar renders documents, so its bundle holds the shell files, and is the root from which they are read.
const rootAtBundle = {
  name: 'root',
  setup: ({ onLoad }) =>
    onLoad({ filter: /package-root\.ts$/ }, () => ({ contents: 'export const PACKAGE_ROOT = __dirname;' })),
};
const shellFiles = readdirSync('ssm-documents', { recursive: true })
  .filter((path) => /\.(sh|ps1)$/.test(path))
  .map((path) => [
    resolve(BUNDLES, 'registrar/ssm-documents', path),
    Buffer.from(readFileSync(`ssm-documents/${path}`, 'utf8').replaceAll('\r\n', '\n')),
  ]);

export async function buildFunctions() {
  // Each call reads the SDK anew, so the files that need the same plugins are built together.
  const bundle = (entryPoints, plugins) =>
    build({ ...minified, target: 'node24', outdir: BUNDLES, entryPoints, plugins });
  const handlers = { 'drain/index': 'lambdas/drain.lambda.ts', 'reconciler/index': 'lambdas/reconciler.lambda.ts' };
  const builds = await Promise.all([
    bundle(handlers, [placeCalls(INLINED)]),
    bundle({ 'registrar/index': 'registrar/registrar.lambda.ts' }, [placeCalls([]), rootAtBundle]),
    bundle({ ...optionalOf('drain', ['traffic', 'clusters']), ...optionalOf('reconciler', ['traffic', 'alerts']) }),
  ]);
  const notices = ['drain', 'reconciler', 'registrar'].map((name) => noticesFor(`${BUNDLES}/${name}`, builds));
  return [...filesOf(builds), ...shellFiles, ...notices];
}
