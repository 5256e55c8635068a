/** What a side of a rehearsal came to. Losses and times come from the clients, the apps and the cloud. */
import type { DrainRecord } from '../../lambdas/core/record';
import { isRateLimited, type Stage } from './stage';

export interface Losses {
  readonly requests: { readonly sent: number; readonly failed: number; readonly errors: Record<string, number> };
  readonly jobs: { readonly done: number; readonly lost: number; readonly duplicated: number };
}

type Recorded = 'instanceId' | 'status' | 'outcome' | 'cause' | 'heartbeats' | 'steps' | 'problems';

export interface DrainResult extends Pick<DrainRecord, Recorded> {
  readonly result: DrainRecord['result'];
  readonly durationMs: number;
  /** From idle to the stop signal. */
  readonly stopLagMs: number | null;
  /** From idle to CompleteLifecycleAction, less the time that the app took to stop. */
  readonly releaseLagMs: number | null;
  /** Calls to rate-limited APIs, which are all but DynamoDB and Step Functions. */
  readonly awsCalls: number;
}

export function lossesOf({ traffic, jobs }: Stage): Losses {
  const errors: Record<string, number> = {};
  const failures = traffic.exchanges.flatMap(({ error }) => error ?? []);
  for (const error of failures) errors[error] = (errors[error] ?? 0) + 1;
  return { requests: { sent: traffic.exchanges.length, failed: failures.length, errors }, jobs: jobs.tally };
}

export async function drainsOf(stage: Stage): Promise<DrainResult[]> {
  const records = (await stage.deployment?.records()) ?? [];
  return records.map((record) => {
    const { instanceId, status, outcome, cause, heartbeats, steps, problems, startedAt, endedAt = Date.now() } = record;
    const calls = stage.cloud.calls.filter((call) => call.instanceId === instanceId && isRateLimited(call));
    const common = { instanceId, status, outcome, result: record.result ?? null, cause, problems, heartbeats };
    return { ...common, durationMs: endedAt - startedAt, ...lagsOf(stage, record), awsCalls: calls.length, steps };
  });
}

function lagsOf({ live, traffic, jobs, cloud }: Stage, record: DrainRecord) {
  const own = ({ instanceId }: { instanceId?: string }) => instanceId === record.instanceId;
  const events = live.find(own)?.events ?? [];
  const exitedAt = events.findLast(({ kind }) => kind === 'exited')?.at;
  const signalledAt = events.findLast(({ kind, at }) => kind === 'signalled' && at <= (exitedAt ?? 0))?.at;
  const releasedAt = cloud.actions.findLast(own)?.closedAt;
  if (record.outcome !== 'drained' || !signalledAt || !exitedAt || !releasedAt)
    return { stopLagMs: null, releaseLagMs: null };

  // An app that writes no ledger shows its background work only in the samples, the last of which is the zero.
  const seenIdleAt = jobs.finished.length === 0 && record.samples.at(-2)?.[1] ? record.samples.at(-1)?.[0] : undefined;
  const idleAt = [
    ...traffic.exchanges.filter(own).map(({ endedAt = 0 }) => endedAt),
    ...jobs.finished.filter(own).map(({ at }) => at),
  ].reduce((a, b) => Math.max(a, b), Math.max(record.settleUntil ?? 0, seenIdleAt ?? 0));
  const stopLagMs = Math.max(0, signalledAt - idleAt);
  return { stopLagMs, releaseLagMs: stopLagMs + releasedAt - exitedAt };
}
