/** Whole scripts for Windows PowerShell 5.1: a command of each document, the drain by hand, and the survey of `init`. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync, strToU8 } from 'fflate';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { formatParameters, ORDERS_PARAMETER, SENT_AT_PARAMETER } from '../../lambdas/core/protocol';
import type { CommandParameters } from '../../lambdas/core/protocol';
import { servicesOf, type Workload } from '../../lambdas/core/workload';
import { SURVEY_NUMBER } from '../inspection';
import { compact, kebabCase } from '../linux/shell-text';
import { planDrain } from '../plan';
import { drainSettings, launchSettings } from './settings';

const inFolder = (folder: string, names: string) => names.split(' ').map((name) => `${folder}/${name}`);

const when = (condition: unknown, file: string) => (condition ? [file] : []);

/** A user's text cannot match, since JSON escapes its quotes. */
const hasAction = (settings: object, kind: string) => JSON.stringify(settings).includes(`"kind":"${kind}"`);

const commonFiles = (settings: object) => [
  ...inFolder('library', 'time files output order command step scm control app network'),
  'actions/action',
  ...when(hasAction(settings, 'run'), 'actions/run'),
  ...when(hasAction(settings, 'get') || hasAction(settings, 'post'), 'actions/http'),
];

function drainFiles(workload: Workload): string[] {
  const services = servicesOf(workload);
  const readsAnswers = workload.version ?? services.some(({ activeWork, items }) => activeWork.action ?? items);
  return [
    ...commonFiles(drainSettings(workload)),
    'library/finishing',
    'probes/count',
    ...when(readsAnswers, 'probes/answer'),
    ...when(
      services.some(({ connections }) => connections),
      'probes/connections',
    ),
    ...when(
      services.some(({ items }) => items),
      'probes/items',
    ),
    ...new Set(planDrain(workload).map(({ routine }) => `steps/${kebabCase(routine)}`)),
  ];
}

const sources = new Map<string, string>();

function readSource(file: string): string {
  const path = join(PACKAGE_ROOT, 'ssm-documents', 'windows', `${file}.ps1`);
  if (!sources.has(file)) sources.set(file, compact(readFileSync(path, 'utf8')));
  return sources.get(file)!;
}

/**
 * All of the user's text, as JSON in one single-quoted string of plain ASCII. 5.1 reads a file without a byte order mark
 * in the ANSI code page, and takes typographic quotes for quotes. SSM and CloudFormation would replace `{{`.
 */
function settingsLine(settings: object): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const json = JSON.stringify(settings).replace(/[^ -~]|'|\{(?=\{)/g, escape);
  return `$Settings = ConvertFrom-Json -InputObject '${json}'`;
}

/** What a document's 64 KB leave for the lines of its script, as JSON, beside its parameters. */
const MOST_PLAIN_BYTES = 58_000;

/** Node's own zlib may give other bytes on another machine, which would replace the document at each deploy. */
function pack(functions: string): string {
  const packed = Buffer.from(deflateSync(strToU8(functions))).toString('base64');
  return [
    `$Packed = [IO.MemoryStream]::new([Convert]::FromBase64String('${packed}'))`,
    '$Unpacked = [IO.Compression.DeflateStream]::new($Packed, [IO.Compression.CompressionMode]::Decompress)',
    '. ([scriptblock]::Create([IO.StreamReader]::new($Unpacked).ReadToEnd()))',
  ].join('\n');
}

/** Security software distrusts PowerShell that unpacks and runs code, so our functions are packed only if they must be. */
function renderCommand(files: readonly string[], settings: object): string {
  const functions = [...files, 'reports/coordinator'].map(readSource).join('\n');
  const around = (library: string) =>
    [
      `$Orders = '{{ ${ORDERS_PARAMETER} }}'`,
      `$SentAt = '{{ ${SENT_AT_PARAMETER} }}'`,
      library,
      settingsLine(settings),
      'exit (Invoke-SsmCommand)',
    ].join('\n');
  const plain = around(functions);
  return JSON.stringify(plain.split('\n')).length <= MOST_PLAIN_BYTES ? plain : around(pack(functions));
}

export const renderDrainCommand = (workload: Workload) =>
  renderCommand([...drainFiles(workload), 'library/inspect'], drainSettings(workload));

export function renderLaunchCommand(workload: Workload): string {
  const settings = launchSettings(workload);
  return renderCommand([...commonFiles(settings), 'launch/steps'], settings);
}

/** `summary` is shown before the person is asked. The order's times count from 0. */
export const renderScript = (workload: Workload, order: CommandParameters, summary: string) =>
  [
    `# Drains the workload ${workload.name} on this host, as asg-drain would. Run it as an administrator: powershell -File FILE.ps1 [-Yes]`,
    'param([switch]$Yes)',
    `$Orders = '${formatParameters([order])}'`,
    '$SentAt = 0',
    ...[...drainFiles(workload), 'reports/person', 'library/script'].map(readSource),
    settingsLine({ ...drainSettings(workload), summary, instanceId: order.instanceId }),
    'exit (Invoke-Script $Yes $args)\n',
  ].join('\n');

/** The same for every instance. It holds no user's text. */
export const renderSurvey = () =>
  [
    `$Order = @{ Drain = ${SURVEY_NUMBER} }`,
    ...[...inFolder('library', 'time output scm'), 'survey/survey'].map(readSource),
    'Write-Survey',
  ].join('\n');
