/** What a service's settings mean for its steps, on any operating system. */
import type { Probe, Service } from '../lambdas/core/workload';

export const toMs = (seconds?: number) => (seconds === undefined ? undefined : Math.ceil(seconds * 1000));

/** A command's answer must be shorter than this, by how it is read. */
export const ANSWER_BYTES = { whole: 4096, field: 512 * 1024, metric: 4 * 1024 * 1024 };

export const readerOf = (probe?: Probe): keyof typeof ANSWER_BYTES =>
  probe?.field ? 'field' : probe?.metric ? 'metric' : 'whole';

/** HTTP clients refuse spaces, and would drop everything from a `#` on. */
export const requestTarget = (path: string) => path.replace(/[^!-~]|#/gu, encodeURIComponent);

export function counterOf({ activeWork }: Service): string {
  if (activeWork.uncounted) return 'nothing';
  return activeWork.exit ? 'units' : activeWork.action ? 'answer' : 'connections';
}

/** An app that may exit before its stop must not be restarted. Any other is held only if its stop takes a while. */
export const isHeldFromTheStart = ({ stopAdmission, stop, exitsWhenDrained, pullsWork }: Service) =>
  Boolean(stopAdmission.action ?? stop.action ?? exitsWhenDrained ?? pullsWork);

/** What an inspection tells of an app's settings, which only its document knows. */
export function traitsOf(service: Service, supervisor?: string): string {
  const { activeWork, stopAdmission, stop } = service;
  const drainablePort = 9901;
  const usesControlPort = [activeWork, stopAdmission].some(
    ({ action }) => action && 'path' in action && (action.port ?? service.port) === drainablePort,
  );
  const flags = [
    service.exitsWhenDrained && 'exits',
    service.items && 'items',
    activeWork.action && 'counted',
    activeWork.firstZero && 'first-zero',
    usesControlPort && 'control-port',
    stopAdmission.action && stopAdmission.action.kind !== 'stop' && 'admission-action',
    stop.action && 'stop-action',
    stop.takesTimeLeft && 'time-left',
  ];
  return [supervisor, service.preset, ...flags].filter(Boolean).join(' ');
}
