// What the parts of the build share. Each part returns its files as pairs of an absolute path and the contents.
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, relative, sep } from 'node:path';

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

export const forNode = {
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  logLevel: 'error',
  // A user's Jest cannot run a dynamic import.
  supported: { 'dynamic-import': false },
};

export const bundled = {
  ...forNode,
  bundle: true,
  write: false,
  metafile: true,
  mainFields: ['module', 'main'],
  // The SDK warns that its future releases need a newer Node, which does not concern a copy that is fixed here.
  define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
};

export const minified = { ...bundled, minify: true, keepNames: true };

export const filesOf = (builds) =>
  builds.flatMap(({ outputFiles }) => outputFiles.map(({ path, contents }) => [path, contents]));

/** What `importer` writes to import the file `imported`. */
export function specifierOf(imported, importer) {
  const path = relative(dirname(importer), imported).replaceAll(sep, '/');
  return path.startsWith('.') ? path : `./${path}`;
}

/** Node's own modules and the CDK are the only imports that the package does not bring along. */
export const isLeftToUser = (name) => isBuiltin(name) || /^(aws-cdk-lib|constructs)(\/|$)/.test(name);
