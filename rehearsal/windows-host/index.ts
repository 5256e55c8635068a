/** A Windows instance on Linux: the real documents under pwsh, real processes, and a stand-in for the Service Control Manager. */
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { quote } from '../../ssm-documents/linux/shell-text';
import { Host, type HostOptions } from '../host';
import type { Machine, ShellResult, ShellStep } from '../machine';
import { ServiceControlManager, type ServiceOptions } from './scm';

/** As the SSM agent starts powershell.exe. It writes the script with a byte order mark. */
const AGENT_ARGUMENTS = '-InputFormat None -Noninteractive -NoProfile -ExecutionPolicy unrestricted -f';
const BYTE_ORDER_MARK = '\uFEFF';

/** No call leaves the computer, no library of locales is needed, and a short script starts sooner. */
export const PWSH_ENVIRONMENT = {
  POWERSHELL_TELEMETRY_OPTOUT: '1',
  POWERSHELL_UPDATECHECK: 'Off',
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
  DOTNET_EnableDiagnostics: '0',
  DOTNET_EnableWriteXorExecute: '0',
  DOTNET_TieredPGO: '0',
};

export const hasPwsh = () => spawnSync('sh', ['-c', 'command -v pwsh']).status === 0;

export interface WindowsHostOptions extends HostOptions {
  /** By the name of the unit. */
  readonly services?: Readonly<Record<string, ServiceOptions>>;
  /** @default pwsh, from PATH */
  readonly pwsh?: string;
}

export class WindowsHost implements Machine {
  /** Stands in for the drain's folder in SYSTEM's profile, which outlasts a boot. */
  readonly stateDirectory: string;
  private readonly directory: string;
  private stepsStarted = 0;

  static async start(options: WindowsHostOptions): Promise<WindowsHost> {
    const started: { scm?: ServiceControlManager } = {};
    const host = await Host.start({
      ...options,
      onEvent(event) {
        if (event.kind === 'exited') started.scm?.noteExit(event.unit, event.signal === null);
        options.onEvent?.(event);
      },
    });
    started.scm = new ServiceControlManager(host.units, options.services);
    return new WindowsHost(host, started.scm, options);
  }

  private constructor(
    /** Its processes and files. */
    readonly host: Host,
    readonly scm: ServiceControlManager,
    private readonly options: WindowsHostOptions,
  ) {
    this.directory = dirname(host.stateDirectory);
    this.stateDirectory = join(this.directory, 'profile');
  }

  async runStep(step: ShellStep & { onLine?: (line: string) => void }): Promise<ShellResult> {
    const file = join(this.directory, `step-${++this.stepsStarted}`);
    writeFileSync(`${file}.ps1`, `${BYTE_ORDER_MARK}${this.adapt(step.script)}\n`);
    const server = createServer((socket) => this.answer(socket)).listen(`${file}.sock`);
    await once(server, 'listening');
    const own = { HOME: this.directory, ASG_DRAIN_DIR: this.stateDirectory, REHEARSAL_SCM: `${file}.sock` };
    const variables = Object.entries({ ...PWSH_ENVIRONMENT, ...own }).map(([name, value]) => `${name}=${quote(value)}`);
    const pwsh = `${quote(this.options.pwsh ?? 'pwsh')} ${AGENT_ARGUMENTS} ${quote(`${file}.ps1`)}`;
    try {
      return await this.host.runStep({ ...step, script: `#!/bin/sh\nexport ${variables.join(' ')}\nexec ${pwsh}` });
    } finally {
      server.close();
    }
  }

  shutDown(): Promise<void> {
    this.scm.shutDown();
    return this.host.shutDown();
  }

  boot(): Promise<void> {
    this.scm.boot();
    return this.host.boot();
  }

  dispose(): Promise<void> {
    this.scm.shutDown();
    return this.host.dispose();
  }

  /** Leads the workload's ports to this host's copy of the app, and puts the stand-ins before the script's last line. */
  private adapt(script: string): string {
    const realPorts = (ports: string) => ports.replace(/\d+/g, (port) => `${this.options.ports[Number(port)] ?? 0}`);
    const lines = script
      .replace(/(?<="ports?":)(\d+|\[[\d,]*\])/g, realPorts)
      .trimEnd()
      .split('\n');
    const standIns = readFileSync(join(PACKAGE_ROOT, 'rehearsal', 'windows-host', 'scm.ps1'), 'utf8');
    return lines.toSpliced(-1, 0, standIns).join('\n');
  }

  private answer(socket: Socket) {
    const reply = async (line: string) => {
      const [call = '', argument = ''] = line.split('\t');
      return { value: await this.scm.calls[call]!(argument) };
    };
    // A step may be killed in the middle of a call.
    createInterface({ input: socket })
      .on('error', () => socket.destroy())
      .once('line', (line) => {
        void reply(line)
          .catch((error: Error) => ({ error: error.message }))
          .then((answer) => socket.end(JSON.stringify(answer)));
      });
  }
}
