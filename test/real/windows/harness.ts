/** A Windows instance for a test: the real documents under pwsh, with copies of test/instance/app.js as its services. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PACKAGE_ROOT } from '../../../lambdas/core/package-root';
import { formatParameters, type CommandParameters, parseReport } from '../../../lambdas/core/protocol';
import { freePort } from '../../../rehearsal/host';
import { PWSH_ENVIRONMENT, WindowsHost } from '../../../rehearsal/windows-host';
import type { ServiceOptions } from '../../../rehearsal/windows-host/scm';
import { renderDocument, renderLaunchDocument } from '../../../ssm-documents/render';
import { APP, connect, INSTANCE_ID, scriptOf, workloadOf } from '../../instance/harness';
import { folderWith } from '../../support/cli';

export interface AppSetup extends ServiceOptions {
  /** The settings of app.js. */
  readonly app?: object;
}

export interface Setup {
  readonly workload?: object;
  /** By name. The workload knows the first by port 8080, the second by 8081, and so on. */
  readonly services?: Record<string, AppSetup>;
  /** Further ports, from the one that the workload names to the real one. */
  readonly ports?: Record<number, number>;
}

export type Instance = Awaited<ReturnType<typeof start>>;

async function start(pwsh: string, { workload = {}, services = { api: {} }, ports }: Setup) {
  const resolved = workloadOf({ platform: 'windows', ...workload });
  const names = Object.keys(services);
  const realPorts = await Promise.all(names.map(() => freePort()));
  const windows = await WindowsHost.start({
    pwsh,
    services,
    instanceId: INSTANCE_ID,
    units: names.map((name, index) => ({
      name,
      command: APP,
      env: { PORT: String(realPorts[index]), SETTINGS: JSON.stringify(services[name].app ?? {}) },
    })),
    ports: { ...Object.fromEntries(realPorts.map((port, index) => [8080 + index, port])), ...ports },
    shutdownGraceSeconds: 0.3,
  });
  const clients = await Promise.all(realPorts.map((port) => connect(windows.host, port, true)));

  /** Runs one command. The times of its order count from now. */
  async function send(render: typeof renderDocument, order: Partial<CommandParameters>) {
    const sentAt = Date.now();
    const { drain = 1, settleUntil = 0, workUntil = 150_000, finishBy = 400_000, sliceUntil = 150_000 } = order;
    const times = Object.entries({ settleUntil, workUntil, finishBy, sliceUntil }).map(([k, ms]) => [k, sentAt + ms]);
    const own = { instanceId: INSTANCE_ID, fence: 1, mode: 'stop', ...order, drain, ...Object.fromEntries(times) };
    const orders = formatParameters([{ ...own, instanceId: 'i-0123456789abcdef', drain: 99 }, own]);
    const script = scriptOf(render(resolved), { orders, sentAt });
    const result = await windows.runStep({ name: 'Test', script, timeoutSeconds: 170 });
    const report = parseReport(drain, [result.stdout]);
    return { ...report, ...result, step: Object.fromEntries(report.steps.map((step) => [step.name, step])) };
  }

  return {
    ...clients[0],
    apps: Object.fromEntries(names.map((name, index) => [name, clients[index]])),
    windows,
    scm: windows.scm,
    running: () => windows.host.units.map(({ properties }) => properties.MainPID !== 0),
    drain: (order: Partial<CommandParameters> = {}) => send(renderDocument, order),
    launch: (order: Partial<CommandParameters> = {}) =>
      send(renderLaunchDocument, { drain: 2, mode: 'launch', ...order }),
  };
}

export async function onWindows(pwsh: string, setup: Setup, body: (instance: Instance) => Promise<void>) {
  const instance = await start(pwsh, setup);
  try {
    await body(instance);
  } finally {
    await instance.windows.dispose();
  }
}

export const sourceOf = (file: string) =>
  readFileSync(join(PACKAGE_ROOT, 'ssm-documents/windows', `${file}.ps1`), 'utf8');

/** Runs these lines as a script of their own, with no instance around it. Rejects if that fails. */
export function runPowerShell(pwsh: string, lines: string[]) {
  const cwd = folderWith({ 'test.ps1': lines.join('\n') });
  const env = { PATH: process.env.PATH, HOME: cwd, ...PWSH_ENVIRONMENT };
  return promisify(execFile)(pwsh, ['-NoProfile', '-NonInteractive', '-File', 'test.ps1'], { cwd, env });
}
