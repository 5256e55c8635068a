// dist/drainable/: the library for Node apps. It is `asg-drain/drainable`, and also a whole package of its own.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import { bundled, filesOf, manifest, minified } from './common.mjs';
import { noticesFor } from './notices.mjs';

const outdir = 'dist/drainable';
/** The SDK clients that an app may pass in. */
const optionalPeers = Object.keys(manifest.peerDependenciesMeta);

const ownManifest = {
  name: 'drainable',
  version: manifest.version,
  description: "The app's side of asg-drain: graceful shutdown for Node servers and workers",
  license: manifest.license,
  // The name on the public registry is not this project's.
  private: true,
  engines: manifest.engines,
  main: 'index.js',
  types: 'index.d.ts',
  exports: { '.': './index.js', './package.json': './package.json' },
  peerDependencies: Object.fromEntries(optionalPeers.map((name) => [name, manifest.peerDependencies[name]])),
  peerDependenciesMeta: manifest.peerDependenciesMeta,
};

export async function buildDrainable() {
  const external = ['./bundled-sdk.js', ...optionalPeers];
  const builds = await Promise.all([
    build({ ...bundled, entryPoints: ['drainable/index.ts'], outdir, external }),
    build({ ...minified, entryPoints: ['drainable/bundled-sdk.ts'], outdir, lineLimit: 500 }),
  ]);
  return [
    ...filesOf(builds),
    noticesFor(outdir, builds),
    [resolve(outdir, 'package.json'), `${JSON.stringify(ownManifest, null, 2)}\n`],
    [resolve(outdir, 'LICENSE'), readFileSync('LICENSE')],
    [resolve(outdir, 'README.md'), readFileSync('drainable/README.md')],
  ];
}
