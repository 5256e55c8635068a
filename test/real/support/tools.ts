import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../../lambdas/core/package-root';
import { fromCondaForge, fromDebian, fromMaven, fromPython, installed, Unavailable } from './install';
import { findSystemd } from './systemd';

const PYTHON_PACKAGES = ['moto[server]==5.2.7', 'cfn-lint==1.64.0', 'awscli==1.46.3'];
export const SPRING_EXAMPLE = join(PACKAGE_ROOT, 'examples/spring-boot');

/** Each returns the path of its program, installing it if need be, or throws Unavailable. */
const TOOLS = {
  aws: () => fromPython('aws', PYTHON_PACKAGES),
  cfnLint: () => fromPython('cfn-lint', PYTHON_PACKAGES),
  python: () => fromPython('python', PYTHON_PACKAGES),
  chromium: () => installed('chromium'),
  consul: () => fromCondaForge('consul'),
  etcd: () => fromDebian('etcd', 'etcd-server'),
  kubeApiserver: () => fromCondaForge('kube-apiserver', 'kubernetes-server'),
  java: () => installed('java'),
  boot3Jar: () => fromMaven(SPRING_EXAMPLE, 'orders.jar'),
  boot4Jar: () => fromMaven(SPRING_EXAMPLE, 'orders.jar', ['-Dspring-boot.version=4.2.0']),
  haproxy: () => fromDebian('haproxy'),
  nginx: () => fromDebian('nginx'),
  ss: () => fromDebian('ss', 'iproute2'),
  systemd: findSystemd,
};

/** A `describe` whose body gets the paths of its tools. Where one is unavailable, it is skipped with the reason. */
export function describeWith<Name extends keyof typeof TOOLS>(
  names: Name[],
  title: string,
  body: (tools: Record<Name, string>) => void,
) {
  const tools = {} as Record<Name, string>;
  for (const name of names) {
    try {
      tools[name] = TOOLS[name]();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      process.stderr.write(`SKIPPED ${title}, for lack of ${name}: ${error.message}\n`);
      return describe.skip(title, () => body(tools));
    }
  }
  describe(title, () => body(tools));
}
