/** Real systemd for one test. It has its own /run, processes and cgroup, and so cannot see the machine's services. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { quote } from '../../../ssm-documents/shell-text';
import { until } from '../../instance/harness';
import { attempt, onPath, Unavailable } from './install';
import { outputOf, run } from './programs';

const MANAGERS = ['/usr/lib/systemd/systemd', '/lib/systemd/systemd'];

const cgroupRoot = () => /^\S+ (\S+) cgroup2 rw/m.exec(fs.readFileSync('/proc/mounts', 'utf8'))?.[1];

export function findSystemd(): string {
  const manager = MANAGERS.find(fs.existsSync);
  if (!manager) throw new Unavailable('it is not installed');
  if (process.getuid() !== 0) throw new Unavailable('only root can give it namespaces of its own');
  if (!cgroupRoot()) throw new Unavailable('no writable cgroup2 file system is mounted');
  attempt('rmdir', [attempt('mktemp', ['-d', '-p', cgroupRoot()]).trim()]);
  attempt('unshare', ['-Cmpiuf', '--mount-proc', 'mount', '-t', 'cgroup2', 'cgroup2', '/sys/fs/cgroup']);
  return manager;
}

export type Systemd = Awaited<ReturnType<typeof boot>>;

/** Every tool is on the PATH of what runs there. */
type Tools = { systemd: string } & Record<string, string>;

async function boot({ systemd, ...programs }: Tools, folder: string, cgroup: string) {
  const [units, bin, empty] = ['units', 'bin', 'empty'].map((name) => join(folder, name));
  for (const each of [units, bin, empty]) fs.mkdirSync(each);
  fs.writeFileSync(join(units, 'default.target'), '[Unit]\n');
  const wrapper = `#!/bin/sh\nexec ${quote(onPath('systemctl'))} --user "$@"\n`;
  fs.writeFileSync(join(bin, 'systemctl'), wrapper, { mode: 0o755 });
  for (const program of Object.values(programs)) fs.symlinkSync(program, join(bin, basename(program)));
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    HOME: folder,
    XDG_RUNTIME_DIR: '/run/user/0',
    SYSTEMD_UNIT_PATH: units,
    SYSTEMD_GENERATOR_PATH: empty,
    SYSTEMD_ENVIRONMENT_GENERATOR_PATH: empty,
    SYSTEMD_LOG_TARGET: 'console',
  };

  const keeper = spawn('sh', [join(__dirname, 'systemd.sh'), cgroup, systemd], { env });
  const ended = once(keeper, 'exit');
  let log = '';
  keeper.stderr.on('data', (text) => (log += text));
  const shutDown = async () => {
    keeper.stdin.end();
    await ended;
  };

  const own = `/proc/${keeper.pid}/ns`;
  const enter = [`--mount=${own}/mnt`, `--pid=${own}/pid_for_children`, '--'];
  const systemctl = (...args: string[]) => outputOf('nsenter', [...enter, 'systemctl', ...args], { env });
  await Promise.race([once(keeper.stdout, 'data'), ended]);
  const giveUpAt = Date.now() + 30_000;
  await until(async () => {
    if (keeper.exitCode === null && Date.now() < giveUpAt) return systemctl('show', '-p', 'Version').catch(() => false);
    await shutDown();
    throw new Error(`systemd did not start:\n${log}`);
  });

  return {
    folder,
    systemctl,
    shutDown,

    /** Runs a script where the units run. */
    shell: (script: string, { timeoutSeconds = 30, variables = {} } = {}) =>
      run('nsenter', [...enter, 'sh', '-c', script], { env: { ...env, ...variables }, timeout: timeoutSeconds * 1000 }),

    /** Writes a unit with this [Service] section, and starts it. */
    async startUnit(name: string, service: Record<string, string | number>) {
      const settings = Object.entries({ StandardOutput: `append:${join(folder, `${name}.log`)}`, ...service });
      const lines = ['[Unit]', 'DefaultDependencies=no', '[Service]', ...settings.map((pair) => pair.join('='))];
      fs.writeFileSync(join(units, `${name}.service`), `${lines.join('\n')}\n`);
      await systemctl('daemon-reload');
      await systemctl('start', name);
    },

    show: async (unit: string, property: string) => (await systemctl('show', '--value', '-p', property, unit)).trim(),
  };
}

/** The body of a test that has a systemd to itself. */
export const onSystemd = (tools: Tools, body: (systemd: Systemd) => Promise<void>) => async () => {
  const folder = fs.mkdtempSync(join(tmpdir(), 'asg-drain-systemd-'));
  const cgroup = fs.mkdtempSync(join(cgroupRoot(), 'asg-drain-'));
  let systemd: Systemd | undefined;
  try {
    systemd = await boot(tools, folder, cgroup);
    await body(systemd);
  } finally {
    await systemd?.shutDown();
    await outputOf('find', [cgroup, '-depth', '-type', 'd', '-delete']);
    fs.rmSync(folder, { recursive: true });
  }
};
