/** The things about a workload that need a person. */
import type { Plan } from '../core/plan';
import { isDrain, type LifecycleRecord } from '../core/record';
import { wasToldToFinish } from '../core/steering';
import { isClean, mayHaveCutWork, wasLost } from '../core/verdict';

export type AlertKind =
  | 'unclean'
  | 'lost'
  | 'undrained'
  | 'retained'
  | 'held'
  | 'launch-failed'
  | 'launch-blocked'
  | 'breaker'
  | 'near-deadline'
  | 'stuck'
  | 'wrong-platform'
  | 'denied';

export interface Trouble {
  readonly kind: AlertKind;
  /** It may hold text from an app or a cluster. */
  readonly cause: string;
  /** Commands of the AWS CLI, without `--region`, that undo what we did about it. */
  readonly undo?: readonly string[];
}

/** A record, or as much as is known of an instance that has none. */
export interface Concerned extends Partial<Pick<LifecycleRecord, 'number' | 'owner'>> {
  readonly instanceId: string;
  readonly group: string;
  readonly plan: Pick<Plan, 'name' | 'alertTopic'>;
}

export interface Alert extends Trouble {
  /** The same for each check that finds the same trouble with the same drain or launch. */
  readonly id: string;
  readonly workload: string;
  readonly group: string;
  readonly instanceId: string;
  readonly execution?: string;
  readonly at: number;
}

function kindOfEnd(record: LifecycleRecord, now: number): AlertKind | undefined {
  if (record.status === 'retained') return 'retained';
  if (!isDrain(record)) return isClean(record) ? undefined : 'launch-failed';
  // The team has heard of this instance already: it was retained, or its launch failed.
  if (record.fate === 'released' && !wasToldToFinish(record)) return undefined;
  if (wasLost(record, record.endedAt ?? now)) return 'lost';
  return mayHaveCutWork(record) ? 'unclean' : undefined;
}

/** An end is one alert, though it may raise several alarms. */
export function troubleOfEnd(record: LifecycleRecord, now: number): Trouble | undefined {
  const kind = kindOfEnd(record, now);
  const { outcome, cause } = record;
  return kind && { kind, cause: `ended as ${outcome}${cause ? ` in ${cause.step}: ${cause.message}` : ''}` };
}

export function nearDeadline({ samples, deadlineAt }: LifecycleRecord): Trouble {
  const count = samples.at(-1)?.[1];
  const work = count ? `active work is ${count}` : 'it is not proved idle';
  return { kind: 'near-deadline', cause: `${work}, and the deadline is ${new Date(deadlineAt).toISOString()}` };
}
