import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { plannedProofs } from '../../cli/proofs/planned';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { NO_DOCUMENTS, planOf } from '../../lambdas/core/plan';
import { renderDocuments } from '../../ssm-documents/render';
import { renderDrainScript } from '../../ssm-documents/script';
import { parseOne, refusalOf } from './support';

const windows = { platform: 'windows' };
const inServices = (...services: object[]) => ({ service: undefined, port: undefined, services });

test.each([
  [{ stopAdmission: { signal: 'TERM' } }, 'stopAdmission.signal'],
  [{ volume: { mount: '/data' } }, 'volume'],
  [{ service: undefined, container: 'web' }, 'container'],
  [{ activeWork: { get: '/active', socket: '/run/api.sock' } }, 'activeWork.socket'],
  [{ checkpoint: { run: 'save', user: 'api' } }, 'checkpoint.user'],
  [{ launch: { setUp: [{ run: 'a' }, { run: 'b', user: 'api' }] } }, 'launch.setUp.1.user'],
  [{ connections: { silence: '5s' } }, 'connections.silence'],
  [{ consul: {} }, 'consul'],
  [{ fluentBit: {} }, 'fluentBit'],
  [{ cloudWatchAgent: { files: ['/var/log/a'] } }, 'cloudWatchAgent'],
  [{ service: 'jobs@*' }, 'service'],
  [{ service: 'a" & b' }, 'service'],
  [inServices({ service: 'a', port: 1 }, { service: 'b', port: 2, stop: { signal: 'INT' } }), 'services.1.stop.signal'],
])('on Windows, %j is refused at %s', (keys, key) => {
  const { problems } = refusalOf({ ...windows, ...keys });
  expect(problems.map(({ path }) => path.slice(2).join('.'))).toEqual([key]);
  expect(problems[0].message).toMatch(/windows/i);
  expect(() => parseOne(keys)).not.toThrow();
});

test('on Windows, connections are counted only on a port that is named', () => {
  expect(refusalOf({ ...windows, port: undefined }).message).toMatch(/api\.port: is missing.*queue-worker/);
  expect(plannedProofs(parseOne(windows))[0].sentence).toBe(
    'api is idle when every connection on port 8080 has closed.',
  );
  for (const preset of ['queue-worker', 'batch'])
    expect(parseOne({ ...windows, preset, port: undefined }).preset).toBe(preset);
});

test('a file on a drive is for Windows alone, and the name of a header is no key', () => {
  const keys = { stopAdmission: { post: '/drain', headerFiles: { user: 'C:\\api\\token.txt' } } };
  expect(() => parseOne({ ...windows, ...keys })).not.toThrow();
  expect(refusalOf(keys).message).toMatch(/headerFiles: names a file on a Windows drive/);
});

test("only a Windows workload's stored plan names a platform", () => {
  const stored = (keys: object) => JSON.parse(JSON.stringify(planOf(parseOne(keys), NO_DOCUMENTS)));
  expect(stored({ platform: 'linux' })).toEqual(stored({}));
  expect(stored({})).not.toHaveProperty('platform');
  expect(stored({ platform: 'Windows' })).toEqual({ ...stored({}), platform: 'windows' });
});

describe('the documents', () => {
  const scriptOf = (keys: object) => renderDocuments(parseOne({ ...windows, ...keys })).drain.mainSteps[0];

  test('are PowerShell, which only Windows runs', () => {
    for (const { mainSteps } of Object.values(renderDocuments(parseOne(windows)))) {
      const precondition = { StringEquals: ['platformType', 'Windows'] };
      expect(mainSteps).toMatchObject([{ action: 'aws:runPowerShellScript', precondition }]);
    }
  });

  test("hold a user's text in ASCII, with nothing that SSM would replace", () => {
    const keys = { service: 'Café’s $x', checkpoint: { run: "echo '{{{ ssm:x }}’\n😀" } };
    const script = scriptOf(keys).inputs.runCommand.join('\n');
    expect(script.match(/\{\{.*?\}\}/g)).toEqual(['{{ orders }}', '{{ sentAt }}']);
    for (const text of [script, renderDrainScript(parseOne({ ...windows, ...keys }), 'é')])
      expect(text).not.toMatch(/[^ -~\n]/);
  });

  test('are plain text until that no longer fits, and leave room for long commands', () => {
    const isPacked = (keys: object) => scriptOf(keys).inputs.runCommand.some((line) => line.includes('DeflateStream'));
    const withCommand = (length: number) => ({ checkpoint: { run: 'x'.repeat(length) } });
    for (const keys of [{}, { drainable: true }, { preset: 'batch' }, withCommand(100)])
      expect(isPacked(keys)).toBe(false);
    // No length around the switch is refused.
    const packings = Array.from({ length: 20 }, (_, step) => isPacked(withCommand(1 + step * 400)));
    expect(new Set(packings)).toEqual(new Set([false, true]));
    expect(isPacked({ drainable: true, ...withCommand(30_000) })).toBe(true);
    expect(() => scriptOf(withCommand(50_000))).toThrow(/64 KB/);
  });
});

test('the stand-in replaces the calls to the Service Control Manager, and nothing else', () => {
  const functionsOf = (file: string) => readFileSync(join(PACKAGE_ROOT, file), 'utf8').match(/(?<=^function )[\w-]+/gm);
  expect(functionsOf('rehearsal/windows-host/scm.ps1')).toEqual([
    'Invoke-StandIn',
    ...functionsOf('ssm-documents/windows/library/scm.ps1'),
  ]);
});
