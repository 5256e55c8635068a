// dist/vendor/: a copy of each library that the constructs, the command and the rehearsal import.
// Installed as dependencies, they would bring hundreds of megabytes, a native addon and demands for a newer Node.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build, transform } from 'esbuild';
import { bundled, filesOf, forNode } from './common.mjs';
import { noticesFor } from './notices.mjs';

export const VENDOR = 'dist/vendor';

/** Imported by the rehearsal's libraries, for features that it does not use. */
const UNUSED = {
  dynalite: ['level'],
  'aws-local-stepfunctions': ['asl-validator', '@aws-sdk/client-lambda', '@aws-sdk/credential-providers'],
};

const withoutUnused = {
  name: 'unused',
  setup({ onLoad, onResolve }) {
    for (const [library, imports] of Object.entries(UNUSED)) {
      onResolve({ filter: new RegExp(`^(${imports.join('|')})$`) }, ({ path, importer }) =>
        importer.includes(library) ? { path, namespace: 'unused' } : undefined,
      );
    }
    onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
  },
};

/** Dynalite computes the names of its modules. In a bundle, such a name is found only with its extension. */
const withDynalitesModules = {
  name: 'dynalite',
  setup: ({ onLoad }) =>
    onLoad({ filter: /dynalite.index\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll("/' + action)", "/' + action + '.js')"),
    })),
};

/** The names that a compiled module reads from `library`. It fails on a use from which they cannot be told. */
function namesRead(library, { path, text }) {
  const refuse = () => {
    throw new Error(`${path} must import ${library} at its top, and name each member that it uses.`);
  };
  const requires = text.matchAll(`(?:var (\\w+) = (?:__toESM\\()?)?require\\("${library}"\\)`);
  return [...requires]
    .flatMap(([, variable = refuse()]) => [...text.matchAll(`(?<![\\w-]|var )${variable}\\b(?:\\.(\\w+))?`)])
    .map(([, name = refuse()]) => name);
}

/** Each entry point exports only the names that the source uses, and so leaves out most of a client's commands. */
const onlyExporting = (namesUsed) => ({
  name: 'used',
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^used:/ }, ({ path }) => ({ path: path.slice('used:'.length), namespace: 'used' }));
    onLoad({ filter: /./, namespace: 'used' }, ({ path }) => ({
      contents: `export { ${[...namesUsed.get(path)].sort().join(', ')} } from '${path}';`,
      resolveDir: resolve(),
    }));
  },
});

/** The clients share one copy of the SDK's core. esbuild splits only ES modules, so each file is converted afterwards. */
async function bundleSdk(namesUsed) {
  const { metafile, outputFiles } = await build({
    ...bundled,
    entryPoints: Object.fromEntries([...namesUsed.keys()].map((name) => [name, `used:${name}`])),
    plugins: [onlyExporting(namesUsed)],
    outdir: VENDOR,
    format: 'esm',
    splitting: true,
    chunkNames: '@aws-sdk/shared/[hash]',
    supported: {},
  });
  const toCommonJs = async ({ path, text }) => ({
    path,
    contents: (await transform(text, { ...forNode, banner: '"use strict";' })).code,
  });
  return { metafile, outputFiles: await Promise.all(outputFiles.map(toCommonJs)) };
}

export const vendorFileOf = (name) => resolve(VENDOR, `${name}.js`);

/** `imports` has an entry for each time that a compiled module requires a library. */
export async function buildVendor(imports) {
  const sdkNamesUsed = new Map();
  const others = {};
  for (const { library, module } of imports) {
    if (!/^@(aws-sdk|smithy)\//.test(library)) others[library] = library;
    else sdkNamesUsed.set(library, new Set([...(sdkNamesUsed.get(library) ?? []), ...namesRead(library, module)]));
  }
  const builds = await Promise.all([
    bundleSdk(sdkNamesUsed),
    build({
      ...bundled,
      entryPoints: others,
      outdir: VENDOR,
      plugins: [withoutUnused, withDynalitesModules],
    }),
  ]);
  return [...filesOf(builds), noticesFor(VENDOR, builds)];
}
