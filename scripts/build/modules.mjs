// The rest of dist/: one module for each source file, which takes its libraries from dist/vendor/.
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { forNode, isLeftToUser, specifierOf } from './common.mjs';
import { buildVendor, vendorFileOf } from './vendor.mjs';

export async function buildModules() {
  const folders = JSON.parse(readFileSync('tsconfig.json', 'utf8')).include.filter((name) => name !== 'drainable');
  const entryPoints = folders.map((folder) => `${folder}/**/*.ts`);
  const { outputFiles } = await build({ ...forNode, entryPoints, outbase: '.', outdir: 'dist', write: false });

  const imports = [];
  const modules = outputFiles.map(({ path, text }) => [
    path,
    text.replaceAll(/(?<=\brequire\(")[^."][^"]*/g, (name) => {
      if (isLeftToUser(name)) return name;
      imports.push({ library: name, module: { path, text } });
      return specifierOf(vendorFileOf(name), path);
    }),
  ]);
  return [...modules, ...(await buildVendor(imports))];
}
