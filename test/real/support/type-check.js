// Compiles the files that it is given as a user's strict project does, with skipLibCheck off.
// Only the declarations of Node, TypeScript, the CDK and the SDK go unchecked, which would take a minute.
const ts = require('typescript');

const NOT_OURS = /node_modules\/(?!asg-drain\/|drainable\/)/;
const options = {
  strict: true,
  lib: ['lib.es2023.d.ts'],
  module: ts.ModuleKind.Node20,
  types: ['node'],
  typeRoots: [`${__dirname}/../../../node_modules/@types`],
};
const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors };
const program = ts.createProgram(process.argv.slice(2), options, host);
const diagnostics = [
  ...program.getOptionsDiagnostics(),
  ...program
    .getSourceFiles()
    .filter(({ fileName }) => !NOT_OURS.test(fileName))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]),
];
program.emit();
process.stdout.write(ts.formatDiagnostics(diagnostics, host));
process.exitCode = diagnostics.length > 0 ? 1 : 0;
