/** `npm run test:aws`, without AWS. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { HOUR, MINUTE, launching, scenario } from '../support/scenario';
import { FLEETS } from './stack';
import { withStack } from './stack-life';
import { runTrial } from './trial';

describe('the command', () => {
  const calls = [];
  const sts = createServer(async (request, response) => {
    calls.push(new URLSearchParams(await text(request)).get('Action'));
    const result = '<GetCallerIdentityResult><Account>123456789012</Account></GetCallerIdentityResult>';
    response.end(`<GetCallerIdentityResponse>${result}</GetCallerIdentityResponse>`);
  });
  beforeAll(() => once(sts.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => void sts.close());

  async function run(CI, ...args) {
    calls.length = 0;
    const env = { ...process.env, CI, AWS_ENDPOINT_URL: `http://127.0.0.1:${(sts.address() as any).port}` };
    const command = ['-r', 'esbuild-register', join(__dirname, 'main.ts'), ...args];
    return promisify(execFile)(process.execPath, command, { env }).catch((error) => error);
  }

  test('refuses in CI before any call, even with --yes', async () => {
    expect(await run('true', '--yes')).toMatchObject({ code: 2, stderr: expect.stringContaining('CI is set') });
    expect(calls).toEqual([]);
  });

  test('states account, Region and cost, and does nothing without a yes', async () => {
    const stderr = expect.stringMatching(/123456789012, Region eu-west-1[^]*USD[^]*--yes/);
    expect(await run('', '--region', 'eu-west-1')).toMatchObject({ code: 2, stderr });
    expect(calls).toEqual(['GetCallerIdentity']);
  });
});

describe('the stack', () => {
  const NAME = 'drain-trial-0a1b2c3d';
  let verbs, resources;
  const cdk = (failing?: string) => {
    verbs = [];
    return async ([verb, , assembly, ...rest]) => {
      verbs.push(verb);
      resources = Object.values(JSON.parse(readFileSync(join(assembly, `${NAME}.template.json`), 'utf8')).Resources);
      if (verb === failing) throw new Error(`${verb} failed`);
      if (verb === 'deploy') writeFileSync(rest.at(-1), JSON.stringify({ [NAME]: {} }));
    };
  };

  test('is destroyed after an interrupted trial, and keeps nothing', async () => {
    await expect(withStack(NAME, cdk(), () => Promise.reject(new Error('Interrupted')))).rejects.toThrow('Interrupted');
    expect(verbs).toEqual(['deploy', 'destroy']);
    const kept = resources.filter(({ DeletionPolicy = 'Delete' }) => DeletionPolicy !== 'Delete');
    expect(kept).toEqual([]);
    const group = resources.find(({ Type }) => Type === 'AWS::AutoScaling::AutoScalingGroup');
    expect(group.Properties.Tags).toContainEqual(expect.objectContaining({ Key: 'asg-drain:workload', Value: NAME }));
    expect(resources.filter(({ Type }) => Type.endsWith('Ingress'))).toMatchObject([{ Properties: { ToPort: 8080 } }]);
    expect(group.DependsOn).toContainEqual(expect.stringMatching(/^CoordinatorAttachment/));
  });

  test('has Windows instances, and a workload for them, when it is asked to', async () => {
    await withStack(NAME, cdk(), async () => undefined, 'windows');
    const { LaunchTemplateData } = resources.find(({ Type }) => Type === 'AWS::EC2::LaunchTemplate').Properties;
    expect(JSON.stringify(LaunchTemplateData)).toMatch(/amiwindowslatest[^]*<powershell>[^]*New-Service/);
    expect(JSON.stringify(resources)).toMatch(/platform\W+windows/);
  });

  test.each([
    ['deploy', 'deploy failed'],
    ['destroy', `${NAME} could not be removed`],
  ])('when %s fails, says: %s', async (failing, message) => {
    await expect(withStack(NAME, cdk(failing), async () => undefined)).rejects.toThrow(message);
    expect(verbs).toEqual(['deploy', 'destroy']);
  });
});

test.each([
  ['passes a clean drain', 'Linux', MINUTE, Infinity, []],
  ['passes a clean drain on Windows', 'Windows', MINUTE, Infinity, []],
  ['reports failed requests', 'Linux', MINUTE, 10, [/requests failed/]],
  ['reports a job that never ends', 'Linux', HOUR, Infinity, [/outcome is deadline/, /samples/]],
])('in the local cloud the trial %s', (_, platform, workMs, goodRequests, expected) => {
  const group = (cloud, fleet) => ({
    ...launching()(cloud, fleet),
    targetGroups: [cloud.addTargetGroup({ name: 'web', delaySeconds: 15 })],
  });
  const { workload } = FLEETS[platform.toLowerCase()];
  return scenario({ workloads: { api: workload }, group }, async ({ cloud, add, group, deployment }) => {
    [1, 2].forEach(() => add({ workMs, platform }));
    const { hook, stack } = deployment;
    const { findings } = await runTrial({
      config: cloud.clientConfig(),
      outputs: { group: 'api', hook, table: stack.outputs.TableName, targetGroup: group.balancers[0].arn },
      request: async () => goodRequests-- > 0,
      signal: new AbortController().signal,
      say: () => undefined,
    });
    expect(findings).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });
});
