import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseWorkloads } from '../../config';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import {
  formatParameters,
  formatVolume,
  type CommandParameters,
  parseReport,
  type Report,
} from '../../lambdas/core/protocol';
import { freePort, Host, type HostEvent, type UnitOptions, waitUntilListening } from '../../rehearsal/host';
import { type DocumentContent, renderDocument, renderLaunchDocument } from '../../ssm-documents/render';

export const INSTANCE_ID = 'i-0123456789abcdef0';
export const VOLUME = { id: 'vol-0123456789abcdef0', fence: 3, tags: { broker: `1'$(exit 1)"%s` } };
export const APP = `node '${join(PACKAGE_ROOT, 'test/instance/app.js')}'`;
export const ENDPOINTS = { stopAdmission: { post: '/drain' }, activeWork: { get: '/active' } };

export const has = (program: string) =>
  spawnSync('sh', ['-c', `PATH=$PATH:/usr/sbin; command -v ${program}`]).status === 0;
/** A concurrent test, skipped where the program is missing. */
export const testWith = (program: string) => (has(program) ? test.concurrent : test.skip);

/** An `edit` after which no drop-in can be written, so that the unit keeps its own settings. */
export const withoutDropIns = (script: string) => script.replace('\n', '\nASG_DRAIN_UNIT_DIR=/dev/null\n');

/** Lines that run before each script, in the shell that they name. test/real/shells.test.ts sets other hosts' ways. */
const HOST_WAYS = process.env.ASG_DRAIN_TEST_HOST ?? '#!/bin/sh';

export const faultsOf = ({ steps }: Report) =>
  steps
    .filter(({ status }) => !['ok', 'skipped'].includes(status))
    .map(({ name, status, detail }) => `${name} ${status}: ${detail}`);

export const workloadOf = (settings: object) =>
  parseWorkloads({ workloads: { api: { service: 'api', port: 8080, ...settings } } })[0];

/** A document's script with its parameters pasted in, as the SSM agent does. */
export const scriptOf = ({ mainSteps }: DocumentContent, values: Record<string, string | number>) =>
  mainSteps[0].inputs.runCommand.join('\n').replace(/\{\{ (\w+) \}\}/g, (_, name) => String(values[name]));

export async function until(condition: () => unknown) {
  while (!(await condition())) await sleep(20);
}

interface AppSetup {
  app?: object;
  unit?: Partial<UnitOptions>;
  /** The port by which the workload knows it. */
  port?: number;
}

export interface Setup extends AppSetup {
  workload?: object;
  /** More apps, by their unit's name. */
  others?: Record<string, AppSetup>;
  ports?: Record<number, number>;
  /** Mounted from the start. */
  disk?: { volumeId: string; directory: string };
  /** Changes the script, to run it under another shell or environment. */
  edit?: (script: string, hostDirectory: string) => string;
}

export type Instance = Awaited<ReturnType<typeof start>>;

export async function connect(host: Host, port: number, isRunning: boolean) {
  const address = isRunning ? await waitUntilListening(host, port) : '127.0.0.1';
  const call = (path: string) =>
    new Promise<string>((resolve, reject) =>
      get({ host: address, port, path, agent: false }, (response) => resolve(text(response))).on('error', reject),
    );
  const calls = async (url: string) => JSON.parse(await call('/calls')).filter((each: any) => each.url === url);
  return {
    port,
    call,
    calls,
    set: (name: string, value: string) => call(`/set/${name}?${encodeURIComponent(value)}`),
    sampled: (times = 1, url = '/active') => until(async () => (await calls(url)).length >= times),
  };
}

async function start({ workload = ENDPOINTS, others, ports = {}, disk, edit = (script) => script, ...first }: Setup) {
  const resolved = workloadOf(workload);
  const apps = await Promise.all(
    Object.entries({ api: { port: 8080, ...first }, ...others }).map(async ([name, { app = {}, unit, port }]) => {
      const ownPort = await freePort();
      const env = { PORT: String(ownPort), SETTINGS: JSON.stringify(app), ...unit?.env };
      return { port, ownPort, unit: { name, command: APP, ...unit, env } };
    }),
  );
  const events: HostEvent[] = [];
  const host = await Host.start({
    instanceId: INSTANCE_ID,
    units: apps.map(({ unit }) => unit),
    ports: { ...Object.fromEntries(apps.filter(({ port }) => port).map((app) => [app.port, app.ownPort])), ...ports },
    shutdownGraceSeconds: 0.3,
    mount: resolved.mount && { path: resolved.mount.path, disk },
    onEvent: (event) => events.push(event),
  });
  const directory = dirname(host.stateDirectory);
  const clients = await Promise.all(apps.map(({ ownPort, unit }) => connect(host, ownPort, unit.enabled !== false)));

  /** Runs one command. The times of its order count from `sentAt`, which is now by the coordinator's clock. */
  async function send(document: DocumentContent, order: Partial<CommandParameters>, sentAt = Date.now()) {
    const { drain = 1, settleUntil = 0, workUntil = 40_000, finishBy = 400_000, sliceUntil = 50_000 } = order;
    const times = Object.entries({ settleUntil, workUntil, finishBy, sliceUntil }).map(([k, ms]) => [k, sentAt + ms]);
    const own = { instanceId: INSTANCE_ID, fence: 1, mode: 'stop', ...order, drain, ...Object.fromEntries(times) };
    const orders = formatParameters([{ ...own, instanceId: 'i-0123456789abcdef', drain: 99 }, own]);
    const [{ name, inputs }] = document.mainSteps;
    const script = edit(scriptOf(document, { orders, sentAt, volume: formatVolume(VOLUME) }), directory).replace(
      '#!/bin/sh',
      () => HOST_WAYS,
    );
    const { stdout, stderr, exitCode } = await host.runStep({ name, script, timeoutSeconds: inputs.timeoutSeconds });
    const outputs = [stdout];
    const report = parseReport(drain, outputs);
    return {
      ...report,
      sentAt,
      outputs,
      exitCode,
      stderr,
      step: Object.fromEntries(report.steps.map((step) => [step.name, step])),
      status: Object.fromEntries(report.steps.map((step) => [step.name, step.status])),
    };
  }

  return {
    ...clients[0],
    apps: Object.fromEntries(apps.map(({ unit }, index) => [unit.name, clients[index]])),
    host,
    directory,
    events,
    drain: (order: Partial<CommandParameters> = {}, sentAt?: number) => send(renderDocument(resolved), order, sentAt),
    launch: (order: Partial<CommandParameters> = {}) =>
      send(renderLaunchDocument(resolved), { drain: 2, mode: 'launch', ...order }),
    /** Writes a file in the host's directory. One in bin/ is on the PATH of steps. */
    write: (path: string, content: string) => {
      mkdirSync(dirname(join(directory, path)), { recursive: true });
      writeFileSync(join(directory, path), content, { mode: 0o700 });
    },
    signals: () => events.flatMap((event) => (event.kind === 'signalled' ? [event.signal] : [])),
    /** What happened to the units after their first start. */
    history: () =>
      events
        .slice(apps.length)
        .map((event) => `${event.unit} ${event.kind === 'signalled' ? event.signal : event.kind}`),
    marked: () => existsSync(join(host.stateDirectory, 'draining')),
    shell: (script: string, timeoutSeconds = 30) => host.runStep({ name: 'Test', script, timeoutSeconds }),
  };
}

/** The body of a test that has an instance to itself. */
export const onInstance = (setup: Setup, body: (instance: Instance) => Promise<void>) => async () => {
  const instance = await start(setup);
  try {
    await body(instance);
  } finally {
    await instance.host.dispose();
  }
};
