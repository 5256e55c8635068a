// Gathers the licence of each package from which esbuild took code, and refuses a licence that may not ship.
import { readFileSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

const PERMISSIVE = ['0BSD', 'Apache-2.0', 'BSD-2-Clause', 'BSD-3-Clause', 'ISC', 'MIT', 'MIT-0'];
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|notice|copying|third-party-licen[cs]es)/i;
const HEADING = 'The code in this folder includes parts of these packages, as esbuild has bundled and rewritten them.';
const RULE = '-'.repeat(80);

function packageIn(folder) {
  const { name, version, ...manifest } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const license = manifest.license?.type ?? manifest.license;
  if (!PERMISSIVE.includes(license))
    throw new Error(`${name} may not be bundled: its licence is ${license}, and not one of ${PERMISSIVE.join(', ')}.`);
  const text = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .sort()
    .map((file) => readFileSync(join(folder, file), 'utf8').trim())
    .join('\n\n');
  const author = manifest.author?.name ?? manifest.author;
  const instead = `By ${author}, with no licence file. The licence is at https://spdx.org/licenses/${license}.html`;
  return { title: `${name} ${version} (${license})`, text: text || instead };
}

/** The file of notices for what `builds` put into `folder`. Packages with the same text share one copy. */
export function noticesFor(folder, builds) {
  const sources = builds
    .flatMap(({ metafile }) => Object.entries(metafile.outputs))
    .filter(([output]) => output.startsWith(`${folder}/`))
    .flatMap(([, { inputs }]) => Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0));
  const folders = new Set(sources.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const packages = [...folders].map(packageIn);
  const sections = [...new Set(packages.map(({ text }) => text))].map((text) => {
    const titles = new Set(packages.filter((other) => other.text === text).map(({ title }) => title));
    return `${RULE}\n${[...titles].sort().join('\n')}\n\n${text}`;
  });
  return [resolve(folder, 'THIRD-PARTY-NOTICES.txt'), `${[HEADING, ...sections.sort()].join('\n\n')}\n`];
}
