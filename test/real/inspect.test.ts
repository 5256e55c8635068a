/** What `doctor` and `init` read of real units and their listeners. */
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { propose } from '../../cli/init-proposal';
import { betterProofs } from '../../cli/proofs/better';
import { parseInspection, SURVEY_NUMBER } from '../../ssm-documents/inspection';
import { renderSurvey } from '../../ssm-documents/linux/survey';
import { has } from '../instance/harness';
import { createHost, type Host } from './apps/host';
import { nginxRows } from './apps/nginx';
import { node, PROGRAMS, python } from './apps/units';
import { runDocument } from './support/document';
import { onPath } from './support/install';
import { onSystemd } from './support/systemd';
import { findTools, type ToolName } from './support/tools';

const SECRET = 'hunter2';

function onHost(title: string, names: ToolName[], body: (host: Host) => Promise<void>) {
  const tools = findTools(['systemd', 'ip', 'ss', 'nft', ...names], title);
  const play = onSystemd(tools, async (systemd) => body(await createHost(systemd, tools)), { ownNetwork: true });
  (tools ? test : test.skip)(title, play);
}

async function inspect({ systemd }: Host, workload: object) {
  const { printed } = await runDocument(
    systemd,
    { service: undefined, port: undefined, ...workload },
    { mode: 'inspect' as never },
  );
  expect(printed).toMatch(/^(\d+ (app|inspected).*\n)+$/);
  expect(printed).not.toContain(SECRET);
  const [app] = parseInspection(parseInt(printed), [printed]).apps;
  const suggestions = betterProofs(app, { hasLoadBalancer: false, quietSeconds: 0, copies: [] });
  return { ...app, advice: suggestions.map(({ remedy }) => remedy) };
}

async function survey(host: Host, shell = 'sh') {
  const { code, stdout, stderr } = await host.systemd.shell(`${shell} ${host.write('survey.sh', renderSurvey())}`);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).not.toContain(SECRET);
  return parseInspection(SURVEY_NUMBER, [stdout]);
}

async function proposalFor(host: Host, Port: number) {
  const targetGroups = [{ TargetGroupName: 'web', Port, delaySeconds: 300 }];
  const group = { name: 'shop', tags: new Map(), targetGroups, classicLoadBalancers: [], volumes: [] };
  return propose({ ...group, survey: { instanceId: 'i-1', inspection: await survey(host) } } as never);
}

/** A server with a listener of each kind, that counts as failed if anything connects to its control port. */
async function startServer(host: Host) {
  const program = host.write(
    'server.js',
    `const { createServer } = require('node:net');
     process.on('SIGTERM', () => process.exit());
     createServer(() => process.exit(1)).listen(9901, '127.0.0.1');
     createServer().listen('/run/api.sock');
     for (const port of [53, 51820]) require('node:dgram').createSocket('udp4').bind(port);
     for (const port of [80, 443]) createServer((socket) => socket.write('hello')).listen(port);`,
  );
  await host.startApp('api', {
    ExecStart: `${process.execPath} ${program} --password ${SECRET} --graceful-timeout 20`,
    Environment: `TOKEN=${SECRET}`,
  });
  await host.untilListening(443);
}

const spell = ({ kind, port, reach }) => `${kind} ${port} ${reach}`;
const LISTENERS = [
  'unix 0 local',
  'udp 53 outward',
  'tcp 80 outward',
  'tcp 443 outward',
  'tcp 9901 local',
  'udp 51820 ephemeral',
];

onHost('an inspection finds every listener of the unit, for any preset, and changes nothing', [], async (host) => {
  await startServer(host);
  await host.systemd.startUnit('other', { ExecStart: node('http-server.js', '3000') });
  await host.untilListening(3000);
  const server = await inspect(host, { service: 'api', port: [80, 53] });
  expect(server.listeners.map(spell)).toEqual(LISTENERS);
  expect(server).toMatchObject({ ownTimeout: 'graceful-timeout 20', lacksPacketCounter: false, hasPool: false });
  expect(server.advice).toEqual(
    ['drainable: true', 'port: [80, 53, 443]', 'port: [80, 53, 51820]'].map((key) => expect.stringContaining(key)),
  );
  const worker = await inspect(host, { service: 'api', preset: 'queue-worker' });
  expect(worker.advice).toEqual([expect.stringContaining('drainable: true')]);
  expect(await host.sh('nft list ruleset; ls -A /run/systemd/system; test ! -e /run/asg-drain')).toBe('');
  expect(await host.isRunning('api')).toBe(true);
});

onHost('an inspection counts the connections that are open and silent', [], async (host) => {
  await startServer(host);
  expect((await inspect(host, { service: 'api' })).silentConnections).toBe(0);
  await host.systemd.startUnit('client', {
    ExecStart: `${process.execPath} -e "require('net').connect(80, '127.0.0.1').resume()"`,
  });
  await host.untilWorks(`ss -tin 'sport = :80' | grep -qE 'lastsnd:[0-9]{4}'`);
  const { silentConnections, advice } = await inspect(host, { service: 'api' });
  expect([silentConnections, advice.at(-1)]).toEqual([1, expect.stringContaining('activeWork')]);
});

onHost(
  'an inspection sees a shell in front of a worker, and whether the worker handles its signal',
  [],
  async (host) => {
    for (const [name, flags] of [
      ['careful', '--finish-on TERM'],
      ['careless', ''],
    ]) {
      const count = join(host.systemd.folder, `${name}.count`);
      const script = host.write(
        `${name}.sh`,
        `${python('worker.py', `--count-file ${count} --jobs 0 ${flags}`)}\necho ended\n`,
      );
      await host.systemd.startUnit(name, { ExecStart: `/bin/sh ${script}` });
      await host.untilWorks(`test -e ${count}`);
    }
    const common = { isBehindShell: true, stopSignal: 'TERM', listeners: [] };
    expect(await inspect(host, { service: 'careful' })).toMatchObject({ ...common, lacksSignalHandler: false });
    expect(await inspect(host, { service: 'careless' })).toMatchObject({ ...common, lacksSignalHandler: true });
  },
);

onHost('an inspection tells a pool with only a metrics listener from a server', [], async (host) => {
  const program = host.write(
    'pool.py',
    [
      'import multiprocessing, signal, socket, sys, time',
      'pool = multiprocessing.Pool(2)',
      'signal.signal(signal.SIGTERM, lambda *_: sys.exit())',
      'metrics = socket.create_server(("", 8000))',
      'time.sleep(600)',
    ].join('\n'),
  );
  await host.startApp('jobs', { ExecStart: `/usr/bin/env python3 ${program}` });
  await host.untilListening(8000);
  expect((await inspect(host, { service: 'jobs' })).advice).toEqual([expect.stringContaining('preset: queue-worker')]);
});

onHost(
  "the survey finds nginx behind the port, and the limit in its package's ExecStop",
  nginxRows[0].tools,
  async (host) => {
    await nginxRows[0].start(host);
    const { settings, yaml } = await proposalFor(host, 443);
    expect(settings).toEqual({ service: 'nginx' });
    expect(yaml).toContain('stop: { signal: QUIT }');
    expect(await inspect(host, settings)).toMatchObject({
      program: 'nginx',
      stopCommandLimit: '--retry QUIT/5',
      advice: [],
    });
  },
);

onHost('the survey finds a container by the port that it publishes, and its listener inside', [], async (host) => {
  const docker = join(host.systemd.bin, 'docker');
  const listing = 'docker web 0.0.0.0:8080->80/tcp, [::]:8080->80/tcp';
  writeFileSync(docker, `#!/bin/sh\n[ "$1" = ps ] || exec ${join(PROGRAMS, 'docker.sh')} "$@"\necho '${listing}'\n`);
  chmodSync(docker, 0o755);
  await host.startApp('container-web', { ExecStart: `/usr/bin/env unshare --net ${node('http-server.js', '80')}` });
  await host.untilWorks(`nsenter -t ${await host.systemd.show('container-web', 'MainPID')} -n ss -Hltn | grep -q .`);
  expect((await proposalFor(host, 8080)).settings).toEqual({ container: 'web' });
  expect(await inspect(host, { container: 'web', port: 8080 })).toMatchObject({
    listeners: [{ kind: 'tcp', port: 80, reach: 'outward', isInside: true }],
    advice: [],
  });
});

onHost(
  'the survey gives the same answer under each shell and awk, and leaves out system units',
  ['busybox'],
  async (host) => {
    await startServer(host);
    await host.systemd.startUnit('chronyd', { ExecStart: '/bin/sleep 600' });
    const expected = await survey(host);
    expect(expected.apps.map(({ name, listeners }) => [name, listeners.map(spell)])).toEqual([['api', LISTENERS]]);

    const { busybox } = host.tools;
    const variants = [
      ['dash', has('mawk') && { awk: onPath('mawk') }],
      ['bash', has('gawk') && { awk: onPath('gawk') }],
      [
        `${busybox} sh`,
        Object.fromEntries(
          'awk grep sed tr cut head sort stat readlink timeout'.split(' ').map((name) => [name, busybox]),
        ),
      ],
    ] as const;
    for (const [index, [shell, programs]] of variants.entries()) {
      const folder = join(host.systemd.folder, `variant-${index}`);
      mkdirSync(folder);
      for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(folder, name));
      expect(await survey(host, `PATH=${folder}:$PATH ${shell}`)).toEqual(expected);
    }
  },
);

onHost('the survey of a host with many units fits in what SSM keeps of a command', [], async (host) => {
  const name = 'x'.repeat(200);
  await host.systemd.writeUnit(`${name}@.service`, 'Service', { ExecStart: '/bin/sleep 600' });
  await host.systemd.systemctl('start', ...Array.from({ length: 30 }, (_, index) => `${name}@${index}`));
  expect((await survey(host)).apps).toHaveLength(20);
  expect((await host.sh(renderSurvey())).length).toBeLessThan(24_000);
});
