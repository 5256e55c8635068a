import { dirname, join } from 'node:path';
import { version as esbuildVersion } from 'esbuild';
import { PACKAGE_ROOT } from '../../../lambdas/core/package-root';
import {
  compiledLocale,
  condaEnvironment,
  fileFromDebian,
  fromCondaForge,
  fromCondaForgeForWindows,
  fromDebian,
  fromMaven,
  fromNpm,
  fromPython,
  installed,
  onlyFromCondaForge,
  rustCoreutils,
  Unavailable,
  wineFromDebian,
} from './install';
import { findUnshare } from './offline';
import { findSystemd } from './systemd';

const PYTHON_PACKAGES = ['moto[server]==5.2.7', 'cfn-lint==1.64.0', 'awscli==1.46.3'];
const PYTHON_APPS = ['gunicorn==27.0.1', 'uvicorn==0.58.0', 'starlette==1.11.2', 'celery[redis]==5.7.0', 'rq==3.1.0'];
const COREUTILS =
  'date timeout sleep head cat tr mv mkdir rm touch chmod mktemp cut sort stat sync readlink base64 env kill';
export const SPRING_EXAMPLE = join(PACKAGE_ROOT, 'examples/spring-boot');

// The programs of a cluster must be of one version, so none is taken from PATH.
const kubernetesServer = (program: string) =>
  join(dirname(onlyFromCondaForge('kube-apiserver', 'kubernetes-server')), program);

/** Each returns the path of its program, file or folder, installing it if need be, or throws Unavailable. */
const TOOLS = {
  aws: () => fromPython('aws', PYTHON_PACKAGES),
  checkov: () => fromPython('checkov', ['checkov==3.4.5']),
  cfnLint: () => fromPython('cfn-lint', PYTHON_PACKAGES),
  python: () => fromPython('python', PYTHON_PACKAGES),
  chromium: () => installed('chromium'),
  consul: () => fromCondaForge('consul'),
  etcd: () => fromDebian('etcd', 'etcd-server'),
  kubeApiserver: () => kubernetesServer('kube-apiserver'),
  kubeControllerManager: () => kubernetesServer('kube-controller-manager'),
  kubeScheduler: () => kubernetesServer('kube-scheduler'),
  kubectl: () => onlyFromCondaForge('kubectl', 'kubernetes-client'),
  java: () => installed('java'),
  boot3Jar: () => fromMaven(SPRING_EXAMPLE, 'orders.jar'),
  boot4Jar: () => fromMaven(SPRING_EXAMPLE, 'orders.jar', ['-Dspring-boot.version=4.2.0']),
  haproxy: () => fromDebian('haproxy'),
  nginx: () => fromDebian('nginx'),
  nginxUnit: () => fileFromDebian('nginx-common', 'nginx.service'),
  openssl: () => fromDebian('openssl'),
  pgbouncer: () => fromDebian('pgbouncer'),
  pgbouncerUnit: () => fileFromDebian('pgbouncer', 'pgbouncer.service'),
  postgres: () => fromCondaForge('postgres', 'postgresql'),
  pwsh: () => fromCondaForge('pwsh', 'powershell'),
  redis: () => fromDebian('redis-server'),
  tini: () => fromDebian('tini'),
  gunicorn: () => fromPython('gunicorn', PYTHON_APPS),
  uvicorn: () => fromPython('uvicorn', PYTHON_APPS),
  celery: () => fromPython('celery', PYTHON_APPS),
  rq: () => fromPython('rq', PYTHON_APPS),
  bash: () => installed('bash'),
  dash: () => installed('dash'),
  gawk: () => fromDebian('gawk'),
  /** A library for LD_PRELOAD. */
  faketime: () => fileFromDebian('libfaketime', 'libfaketime.so.1'),
  iptables: () => installed('iptables'),
  busybox: () => fromDebian('busybox'),
  /** A folder to put first on PATH. */
  rustCoreutils: () => rustCoreutils('0.8.0', COREUTILS.split(' ')),
  /** A folder for LOCPATH, with de_DE.UTF-8. */
  commaLocale: () => compiledLocale('de_DE'),
  ip: () => fromDebian('ip', 'iproute2'),
  nft: () => fromDebian('nft', 'nftables'),
  ss: () => fromDebian('ss', 'iproute2'),
  /** With `-rn` it runs a program that has no network. */
  unshare: findUnshare,
  ld: () => installed('ld'),
  nsenter: () => installed('nsenter'),
  systemd: findSystemd,
  tofu: () => fromCondaForge('tofu', 'opentofu'),
  tflint: () => fromCondaForge('tflint'),
  /** A folder with Terraform's AWS provider somewhere below it. */
  awsProvider: () => join(condaEnvironment('terraform-provider-aws'), 'plugins'),
  wine: wineFromDebian,
  /** A folder with node.exe and npm.cmd. */
  windowsNode: () => fromCondaForgeForWindows('nodejs=22'),
  /** The folder of the package. */
  windowsEsbuild: () => fromNpm(`@esbuild/win32-x64@${esbuildVersion}`),
};

export type ToolName = keyof typeof TOOLS;

/** The paths of the tools that the check `title` needs. Where one is unavailable, it says why and returns nothing. */
export function findTools<Name extends ToolName>(names: Name[], title: string): Record<Name, string> | undefined {
  const tools = {} as Record<Name, string>;
  for (const name of names) {
    try {
      tools[name] = TOOLS[name]();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      process.stderr.write(`SKIPPED ${title}, for lack of ${name}: ${error.message}\n`);
      return undefined;
    }
  }
  return tools;
}

/** A `describe` whose body gets the paths of its tools. Where one is unavailable, it is skipped with the reason. */
export function describeWith<Name extends ToolName>(
  names: Name[],
  title: string,
  body: (tools: Record<Name, string>) => void,
) {
  const tools = findTools(names, title);
  (tools ? describe : describe.skip)(title, () => body(tools ?? ({} as Record<Name, string>)));
}
