// Adds to dist/ the declarations that the public types refer to. Those of a library are copied into dist/vendor/.
import { mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import ts from 'typescript';
import { isLeftToUser, specifierOf } from './build/common.mjs';
import { VENDOR } from './build/vendor.mjs';

const ENTRY_POINTS = ['infra/index.ts', 'drainable/index.ts'].map((path) => resolve(path));
const DECLARATION = /\.d\.(c?)ts$/;

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
const options = {
  ...ts.convertCompilerOptionsFromJson(config.compilerOptions, resolve()).options,
  noEmit: false,
  noCheck: true,
  declaration: true,
  emitDeclarationOnly: true,
};
// As in tsc, the CDK's many doc comments are not parsed.
const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors };
const program = ts.createProgram(ENTRY_POINTS, options, host);

function declarationsOf(source) {
  if (DECLARATION.test(source)) return readFileSync(source, 'utf8');
  let text;
  const { diagnostics } = program.emit(program.getSourceFile(source), (_, emitted) => (text = emitted));
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, host));
  return text;
}

/** The name of each module that declarations import or export from. */
function importsOf(text) {
  const names = new Set();
  function visit(node) {
    const specifier = ts.isImportTypeNode(node) ? node.argument.literal : node.moduleSpecifier;
    if (specifier) names.add(specifier.text);
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile('declarations.d.ts', text, ts.ScriptTarget.Latest));
  return names;
}

function outputOf(source) {
  const [, inPackages] = /.*node_modules\/(.*)/.exec(source) ?? [];
  return inPackages && DECLARATION.test(source)
    ? resolve(VENDOR, inPackages)
    : resolve('dist', relative('.', source).replace(/\.ts$/, '.d.ts'));
}

for (const path of readdirSync('dist', { recursive: true })) {
  if (DECLARATION.test(path)) rmSync(join('dist', path));
}

// The loop also visits the sources that it adds.
const sources = new Set(ENTRY_POINTS);
for (const source of sources) {
  const output = outputOf(source);
  let text = declarationsOf(source);
  for (const name of importsOf(text)) {
    if (isLeftToUser(name)) continue;
    const imported = ts.resolveModuleName(name, source, options, ts.sys).resolvedModule.resolvedFileName;
    sources.add(imported);
    if (name.startsWith('.')) continue;
    const copy = specifierOf(outputOf(imported), output).replace(DECLARATION, '.$1js');
    text = text.replaceAll(`'${name}'`, `'${copy}'`).replaceAll(`"${name}"`, `"${copy}"`);
  }
  mkdirSync(dirname(output), { recursive: true });
  writeFileSync(output, text);
}
