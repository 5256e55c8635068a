/** The keys that a Windows app needs beyond its service. */
import type { InspectedApp } from '../ssm-documents/inspection';
import type { Line, Seen } from './init-types';

export const PLATFORM_LINE: Line = { key: 'platform', value: 'windows', note: "The group's instances run Windows." };

/** On Windows, a drain counts connections only on the ports that the workload names. */
export function windowsProofLines({ targetGroups }: Seen, { listeners = [] }: InspectedApp): Line[] {
  if (listeners.some(({ port, reach }) => port === 9901 && reach === 'local')) {
    const note =
      'Confirm: the app listens on 9901, so it seems to use asg-drain/drainable and to report its own count of work.';
    return [{ key: 'drainable', value: true, note }];
  }
  const heard = listeners.filter(({ reach }) => reach === 'outward').map(({ port }) => port);
  const balanced = targetGroups.flatMap(({ Port }) => Port ?? []);
  const ports = [...new Set([...balanced.filter((port) => heard.length === 0 || heard.includes(port)), ...heard])];
  if (ports.length === 0) {
    const note =
      'Confirm: with no listener, the app is assumed to be a worker that finishes its job when its service is stopped.';
    return [{ key: 'preset', value: 'queue-worker', note }];
  }
  const note = 'Confirm: a drain waits until the connections on these ports have closed.';
  return [{ key: 'port', value: ports.length > 1 ? ports : ports[0], note }];
}
