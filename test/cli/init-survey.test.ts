import { parse } from 'yaml';
import { propose } from '../../cli/init-proposal';
import { parseWorkloads } from '../../config';
import { LocalCloud } from '../../rehearsal/cloud';
import { renderSurvey } from '../../ssm-documents/linux/survey';
import { renderSurvey as renderWindowsSurvey } from '../../ssm-documents/windows';
import { run } from '../support/cli';
import { inspectionOf, linesOf } from './facts';

const NGINX = { name: 'nginx', traits: 'systemd', packaged: 'yes', listeners: 'tcp/8080/outward/host' };
const unit = (name: string, facts = {}) => ({ name, traits: 'systemd', listeners: 'none', ...facts });

/** Only here: a cloud that is served without credentials must not run any script that it is sent. */
const RUN_SHELL_SCRIPT = {
  name: 'AWS-RunShellScript',
  arn: 'arn:aws:ssm:us-east-1::document/AWS-RunShellScript',
  tags: {},
  content: {
    parameters: { commands: {}, workingDirectory: { default: '' }, executionTimeout: { default: '3600' } },
    mainSteps: [
      {
        action: 'aws:runShellScript',
        name: 'runShellScript',
        inputs: { runCommand: ['{{ commands }}'], timeoutSeconds: '{{ executionTimeout }}' },
      },
    ],
  },
};

const RUN_POWER_SHELL_SCRIPT = JSON.parse(
  JSON.stringify(RUN_SHELL_SCRIPT).replaceAll('ShellScript', 'PowerShellScript'),
);

async function init({
  stdout = linesOf([unit('exporter'), NGINX]),
  agent = 'online',
  denied = '',
  platform = undefined,
}) {
  const cloud = new LocalCloud();
  try {
    for (const document of [RUN_SHELL_SCRIPT, RUN_POWER_SHELL_SCRIPT]) cloud.ssm.documents.set(document.name, document);
    cloud.faults = { call: ({ action }) => (action === denied ? { error: 'denied' } : undefined) };
    const group = cloud.addGroup({ name: 'shop', targetGroups: [cloud.addTargetGroup({ name: 'web', port: 8080 })] });
    const scripts = [];
    const machine = {
      async runStep({ script }) {
        scripts.push(script);
        return { exitCode: 0, stdout, stderr: '' };
      },
      async shutDown() {},
    };
    for (let count = 0; count < 2; count++) cloud.addInstance({ group, machine, agent: agent as any, platform });
    const { code, json } = await run(['init', 'shop', '--json'], { env: { AWS_ENDPOINT_URL: await cloud.listen() } });
    return { code, scripts, settings: json.workloads.shop, notes: json.notes.map(({ note }) => note).join('\n') };
  } finally {
    cloud.close();
  }
}

test("sends the fixed survey to one instance, and proposes the unit behind the target group's port", async () => {
  const { code, scripts, settings, notes } = await init({});
  expect([code, scripts, settings]).toEqual([0, [renderSurvey()], { service: 'nginx' }]);
  expect(notes).toContain('Also running: exporter.');
  expect(renderSurvey()).not.toContain('{{');
});

const windowsService = (name: string, listeners = 'none') => ({ name, traits: 'windows', listeners });
const IIS = windowsService('WAS', 'tcp/8080/outward/host tcp/8443/outward/host');

test('sends a Windows instance the survey in PowerShell, and proposes its service with the ports', async () => {
  const { scripts, settings } = await init({ platform: 'Windows', stdout: linesOf([windowsService('shop'), IIS]) });
  expect([scripts, settings]).toEqual([
    [renderWindowsSurvey()],
    { platform: 'windows', service: 'WAS', port: [8080, 8443] },
  ]);
});

test.each([
  [{ denied: 'SendCommand' }, 'not allowed to call ssm:SendCommand'],
  [{ agent: 'offline' }, 'SSM agent that is online'],
  [{ stdout: '0 app 1 name nginx\n' }, 'without complete output'],
  [{ stdout: linesOf([]) }, 'looks like an app'],
])('guesses from the group, and says why, with %j', async (trouble, why) => {
  const { code, settings, notes } = await init(trouble);
  expect([code, settings]).toEqual([0, { preset: 'http', service: 'shop', port: 8080 }]);
  expect(notes).toContain(why);
});

function proposalFor(apps: object[], seen = {}) {
  const survey = { instanceId: 'i-1', inspection: inspectionOf(...apps) };
  const group = { name: 'shop-prod', tags: new Map(), targetGroups: [], classicLoadBalancers: [], volumes: [] };
  const proposal = propose({ ...group, survey, ...seen } as any);
  expect(parseWorkloads(parse(proposal.yaml))).toHaveLength(1);
  return proposal;
}

const balanced = { targetGroups: [{ TargetGroupName: 'web', Port: 8080, delaySeconds: 300 }] };
const container = { name: 'web', traits: 'docker', ports: '8080', listeners: 'tcp/80/outward/inside' };
const celery = unit('jobs', { program: 'celery', listeners: 'tcp/8000/outward/host' });

test.each([
  ['the container that publishes the port', [unit('shop'), container], balanced, { container: 'web' }],
  ['the unit that is named like the group', [unit('agent'), unit('shop-api')], {}, { service: 'shop-api' }],
  ['a unit of its own before a packaged one', [NGINX, unit('jobs')], {}, { service: 'jobs' }],
  ['a pattern for the units of a template', [unit('jobs@1'), unit('jobs@2')], {}, { service: 'jobs@*' }],
  ['a worker that has a listener', [celery], {}, { service: 'jobs', preset: 'queue-worker' }],
  [
    'the count of a drainable app',
    [unit('api', { listeners: 'tcp/9901/local/host' })],
    {},
    { service: 'api', drainable: true },
  ],
  [
    'a store with its volume',
    [unit('db')],
    { volumes: [{ id: 'vol-1', lasts: true }] },
    { preset: 'stateful', service: 'db', volume: { mount: '/data' } },
  ],
])('proposes %s', (_, apps, seen, settings) => {
  expect(proposalFor(apps, seen).settings).toEqual(settings);
});

test.each([
  ['a worker', [windowsService('Jobs')], {}, { service: 'Jobs', preset: 'queue-worker' }],
  ['a drainable app', [windowsService('Api', 'tcp/9901/local/host')], {}, { service: 'Api', drainable: true }],
  ["the target group's port", [windowsService('Api')], balanced, { service: 'Api', port: 8080 }],
  ['no volume', [IIS], { volumes: [{ id: 'vol-1', lasts: true }] }, { service: 'WAS', port: [8080, 8443] }],
  ['a guess', [], balanced, { preset: 'http', service: 'shop-prod', port: 8080 }],
])('on Windows it proposes %s', (_, apps, seen, settings) => {
  expect(proposalFor(apps, { ...seen, isWindows: true }).settings).toEqual({ platform: 'windows', ...settings });
});

test('notes a better stop, and keeps the configuration short', () => {
  const { settings, yaml } = proposalFor([{ ...NGINX, stopCommandLimit: '--retry QUIT/5' }], balanced);
  expect(settings).toEqual({ service: 'nginx' });
  expect(yaml).toMatch(/^# .*Write stop: \{ signal: QUIT \}/m);
});

test('keeps text from the instance as text', () => {
  const name = 'shop", stop: { run: "$(id)" } #';
  const { yaml } = proposalFor([
    unit(name, { shell: 'yes', stopSignal: '\u001b[2J\u0085stop: 1' }),
    unit('-x'),
    unit('shop*'),
  ]);
  expect(parse(yaml).workloads).toEqual({ 'shop-prod': { service: name } });
  expect(yaml.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});
