/** The scripts run here under PowerShell 7, and on an instance under 5.1. So they may use only what 5.1 has. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../../lambdas/core/package-root';
import { renderDocuments } from '../../../ssm-documents/render';
import { renderDrainScript } from '../../../ssm-documents/script';
import { renderSurvey } from '../../../ssm-documents/windows';
import { INSTALL_ON_WINDOWS } from '../../aws/stack';
import { scriptOf, workloadOf } from '../../instance/harness';
import { describeWith } from '../support/tools';
import { runPowerShell, sourceOf } from './harness';
import { COMMANDS, METHODS, TYPES } from './in-5.1';

const files = readdirSync(join(PACKAGE_ROOT, 'ssm-documents/windows'), { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ps1'))
  .map((file) => sourceOf(file.replace('.ps1', '')));
const workload = workloadOf({ platform: 'windows', checkpoint: { run: 'x'.repeat(20_000) } });
const { drain, launch } = renderDocuments(workload);

const OURS = {
  'every file': files.join('\n'),
  'a packed drain document': scriptOf(drain, {}),
  'a launch document': scriptOf(launch, {}),
  'the script': renderDrainScript(workload, 'It drains.'),
  'the survey': renderSurvey(),
};

const TOO_NEW = [
  '$a ? 1 : 2',
  '$a ?? 1',
  '$a ??= 1',
  '${a}?.Name',
  '"$(${a}?[0])"',
  'Write-Host && Write-Host',
  'Write-Host &',
  '"`u{e9}"',
  '"`e[0m"',
  '0b11',
  '1u',
  '$IsWindows',
  'function Use-It { clean { } }',
  "ConvertFrom-Json -InputObject '1' -AsHashtable",
  'ForEach-Object -Parallel { }',
  'Get-Error',
  '$process.Kill($true)',
  '[IO.File]::Move($a, $b, $true)',
  '[Text.Json.JsonDocument]',
  'if (',
];

describeWith(['pwsh'], 'Windows PowerShell 5.1', ({ pwsh }) => {
  const scripts = [...Object.values(OURS), ...TOO_NEW, INSTALL_ON_WINDOWS];
  let results, kernelCalls;

  beforeAll(async () => {
    const { stdout } = await runPowerShell(pwsh, [
      sourceOf('actions/run'),
      // Its first call fails, since there is no kernel32.dll here.
      "try { Import-KernelCalls } catch { [AsgDrain.Kernel].GetMethods('Public, Static').Name -join ' ' }",
      `$Scripts = @(ConvertFrom-Json @'\n${JSON.stringify(scripts)}\n'@) + $CommandWrapper`,
      readFileSync(join(__dirname, 'uses.ps1'), 'utf8'),
    ]);
    const lines = stdout.trim().split('\n');
    [kernelCalls, results] = [lines[0].split(' '), JSON.parse(lines[1])];
  });

  function lackedBy({ syntax, commands, types, methods }): string[] {
    const known = [...TYPES, ...METHODS.map((method) => method.replace(/\.[^.]+$/, ''))];
    const cmdlets = commands.filter(({ name }) => !results[0].functions.includes(name));
    return [
      ...syntax,
      ...cmdlets.flatMap(({ name, parameters }) =>
        COMMANDS[name] ? parameters.filter((parameter) => !COMMANDS[name].includes(parameter)) : name,
      ),
      ...types.filter((type) => !known.includes(type)),
      ...methods.filter((method) => !METHODS.includes(method)),
    ];
  }

  test.each(Object.entries(OURS).map(([name], index) => [name, index]))('has all that %s uses', (_, index) => {
    expect(lackedBy(results[index])).toEqual([]);
    expect(results[index].commands).not.toEqual([]);
  });

  test("has all that the wrapper of a user's command uses, and the syntax of the trial's user data", () => {
    expect([lackedBy(results.at(-1)), results.at(-2).syntax]).toEqual([[], []]);
  });

  test.each(TOO_NEW)('lacks %s', (script) => {
    expect(lackedBy(results[scripts.indexOf(script)])).not.toEqual([]);
  });

  test('the calls to the kernel compile', () => {
    const used = METHODS.flatMap((method) => /^AsgDrain\.Kernel\.(\w+)/.exec(method)?.[1] ?? []);
    expect(kernelCalls.sort()).toEqual(used.sort());
  });
});
