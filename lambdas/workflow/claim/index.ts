import { isFromTable } from '../../aws/errors';
import { isRetained } from '../../core/lifecycle';
import type { LifecycleRecord } from '../../core/record';
import { mayHaveLapsed } from '../../core/schedule';
import { readSignal, type Signal } from '../../core/signal';
import { ACTION_LAPSED } from '../../core/verdict';
import { emit } from '../../runtime';
import type { Context } from '../context';
import type { Task } from '../cursor';
import { close, tellOfEnd } from '../end';
import { Job } from '../job';
import { ignore, type Claimed } from './answers';
import { join } from './join';
import { startOnHook } from './on-hook';
import { onSpotWarning } from './on-spot';
import { awaitTable } from './outage';
import { steer } from './steer';

/** Decides whether this execution owns a drain, or a launch, of the instance that its input names. */
export async function claim(context: Context, { input, execution }: Task): Promise<Claimed> {
  const signal = readSignal(input);
  if (typeof signal === 'string') {
    emit(context, { MalformedEvents: [1, 'Count'] });
    return ignore(context, signal);
  }
  try {
    return await claimFor(context, { ...signal, outage: undefined }, execution);
  } catch (error) {
    // Spot will not wait.
    if (!isFromTable(error) || signal.trigger === 'spot') throw error;
    return awaitTable(context, signal, error);
  }
}

async function claimFor(context: Context, signal: Signal, owner: string): Promise<Claimed> {
  // Read before the heartbeat. The other way round, a drain that ends in between would look like a new one.
  const latest = await closeIfLapsed(context, await context.records.latest(signal.instanceId));
  if (signal.request) return steer(context, { signal, owner, latest }, signal.request);
  if (signal.trigger === 'spot' && latest?.reason !== 'spot') return onSpotWarning(context, { signal, owner, latest });
  if (latest?.status === 'open') return join(context, signal, latest, owner);
  return startOnHook(context, { signal, owner, latest });
}

/** An old record must not be taken for that of a later action. One whose owner runs is its owner's to close. */
async function closeIfLapsed(context: Context, record?: LifecycleRecord) {
  if (record?.status !== 'open' || !mayHaveLapsed(record, Date.now())) return record;
  if (await context.executions.isRunning(record.owner)) return record;
  const job = new Job(context, 'Claim', record);
  const retained = isRetained((await context.groups.membership(record.instanceId))?.state);
  await close(job, { ...ACTION_LAPSED, result: null, retained });
  await job.attempt(tellOfEnd(job));
  return job.record;
}
