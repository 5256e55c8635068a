import { readdirSync, readFileSync } from 'node:fs';

export interface Process {
  readonly pid: number;
  readonly parentPid: number;
  readonly name: string;
}

/** The living processes of a session, which stands in for a unit's cgroup. */
export function processesOf(sessionId: number): Process[] {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      const [, name = '', state, parentPid, session] = /\((.*)\) (\S) (\d+) \d+ (\d+) /s.exec(readStat(pid)) ?? [];
      const belongs = Number(session) === sessionId && state !== 'Z';
      return belongs ? [{ pid: Number(pid), parentPid: Number(parentPid), name }] : [];
    });
}

function readStat(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return ''; // It ended after it was listed.
  }
}

/** Signals a process, or with a negative id a group, unless it has just ended. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
