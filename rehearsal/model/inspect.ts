import { servicesOf, type Workload } from '../../lambdas/core/workload';
import { supervisorOf } from '../../ssm-documents/linux/assemble';
import { traitsOf } from '../../ssm-documents/meanings';
import type { ModelApp } from './app';

/** The lines of each document's library/inspect, on a machine that has every tool and systemd's default timeout. */
export function inspect(app: ModelApp, workload: Workload): string[] {
  const isLinux = workload.platform === undefined;
  const lines = servicesOf(workload).flatMap((service, index) => {
    const isCounted = !service.activeWork.exit && !service.activeWork.uncounted;
    const told = {
      name: service.container ?? service.service ?? `port ${service.port}`,
      traits: traitsOf(service, isLinux ? supervisorOf(service) : 'windows'),
      stopMs: service.stop.timeoutSeconds * 1000,
      ports: service.ports?.join(' '),
      silenceMs: isLinux && service.connections && service.connections.silenceSeconds * 1000,
      listeners: app.isRunning && (service.ports?.map((port) => `tcp/${port}/outward/host`).join(' ') ?? 'none'),
      unitProblem: !app.isRunning && 'loaded',
      systemdTimeout: isLinux && app.isRunning && service.service && '1min 30s',
      probeProblem: isCounted && app.activeWork === null && 'The answer is not a count.',
    };
    return Object.entries(told).flatMap(([key, value]) => (value ? `app ${index + 1} ${key} ${value}` : []));
  });
  return [...lines, 'inspected'];
}
