import { constants } from 'node:os';
import type { Work } from '../cloud';
import { never } from '../cloud/world';
import type { LiveInstance } from './live-instance';

/** A copy of an app with ports of its own, as the process of a task or a pod. */
export function workOf(container: LiveInstance): Work {
  const { host, instance } = container;
  const signal = (name: NodeJS.Signals) => void host.then(({ units }) => units[0]!.signal(name, 'all'));
  return {
    // An app that never listens is never ready, and the drain's record says what that holds up.
    ready: container.listening().catch(() => never()),
    ended: container.firstExit.then(({ code, signal }) => ({ exitCode: code ?? 128 + constants.signals[signal!] })),
    terminate: () => signal('SIGTERM'),
    // On an instance that is going down, that is left to the shutdown.
    kill: () => void (instance.state === 'running' && signal('SIGKILL')),
  };
}
