import type { ShellResult } from '../machine';
import type { Instance } from './instance';
import type { Timeline } from './service';
import type { Document, Values } from './ssm-document';

export type Status = 'Pending' | 'InProgress' | 'Success' | 'Failed' | 'TimedOut';

export interface StepReport {
  readonly Name: string;
  readonly Status: Status;
  readonly StatusDetails: string;
  readonly ResponseCode: number;
  readonly Output: string;
  readonly ResponseStartDateTime?: number;
  readonly ResponseFinishDateTime?: number;
}

export interface Report {
  readonly status: Status;
  readonly details: string;
  readonly steps: readonly StepReport[];
}

/** One command on one instance. */
export interface Invocation {
  readonly commandId: string;
  readonly instance: Instance;
  readonly document: Document;
  readonly parameters: Values;
  readonly comment: string;
  readonly requestedAt: number;
  /** The service hands it to no agent after this. */
  readonly deliverBy: number;
  readonly reports: Timeline<Report>;
}

export const isFinal = (status: Status) => status !== 'Pending' && status !== 'InProgress';
export const detailsOf = (status: Status) => (status === 'TimedOut' ? 'ExecutionTimedOut' : status);

export function stepReport(Name: string, Status: Status, ResponseCode = -1, Output = ''): StepReport {
  return { Name, Status, StatusDetails: detailsOf(Status), ResponseCode, Output };
}

const OUTPUT_CHARS = 2500;

/** The agent keeps the start of each stream, and gives each at least half of the room. */
export function stepOutput({ exitCode, stdout, stderr }: ShellResult): string {
  const failure = exitCode === 0 || exitCode === 168 ? '' : `failed to run commands: exit status ${exitCode}`;
  const errors = [stderr, failure].filter(Boolean).join('\n');
  const title = errors && '\n----------ERROR-------\n';
  const room = OUTPUT_CHARS - title.length;
  const cut = (text: string, other: string, mark: string) => {
    const share = Math.max(Math.floor(room / 2), room - other.length);
    return text.length <= share ? text : text.slice(0, share - mark.length) + mark;
  };
  return cut(stdout, errors, '\n---Output truncated---') + title + cut(errors, stdout, '\n---Error truncated----');
}
