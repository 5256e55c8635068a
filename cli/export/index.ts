import { existsSync } from 'node:fs';
import { ConfigError } from '../../config';
import { readConfigFile } from '../../infra/config-file';
import { printable, printJson } from '../output';
import { cloudFormation } from './cloudformation';
import { writeExport } from './directory';
import type { Format } from './format';
import { terraform } from './terraform';

const FORMATS: Readonly<Record<string, Format>> = {
  cloudformation: cloudFormation,
  terraform,
};

const DEFAULT_CONFIG = 'asg-drain.yaml';

interface Options {
  readonly out: string;
  readonly config?: string;
  readonly stackName: string;
  readonly json?: boolean;
}

const refusal = (what: string, message: string, found: string, fix: string) =>
  new ConfigError([{ path: [what], message, found, fix }]);

export function run({ out, config: given, stackName, json }: Options, name: string): boolean {
  const format = Object.hasOwn(FORMATS, name) ? FORMATS[name] : undefined;
  if (!format) throw refusal('format', 'is not known', name, `Use ${Object.keys(FORMATS).join(' or ')}.`);
  if (!/^[A-Za-z][A-Za-z0-9-]{0,127}$/.test(stackName))
    throw refusal(
      '--stack-name',
      'cannot name a stack',
      stackName,
      'Use up to 128 letters, digits and -, a letter first.',
    );
  if (!out) throw refusal('--out', 'is empty', '""', 'Name a new or empty directory.');

  const config = given ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
  const props = config === undefined ? { allow: {} } : readConfigFile(config).input;
  const { files, advice, commands } = format.export({ props, stackName, out });
  writeExport(out, format, files);

  if (config === undefined)
    process.stderr.write(
      `There is no ${DEFAULT_CONFIG} here, so the exported coordinator has no workloads of its own. It has allow: {}, so teams can declare theirs in their own stacks. To include workloads, pass --config.\n`,
    );
  const paths = Object.keys(files);
  if (json) printJson({ format: name, out, config: config ?? null, stackName, files: paths, commands });
  else {
    const lines = [`Wrote ${paths.length} files to ${out}.`, '', advice, '', ...commands.map((line) => `  ${line}`)];
    process.stdout.write(`${lines.map(printable).join('\n')}\n`);
  }
  return true;
}
