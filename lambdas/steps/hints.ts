/** Events that start nothing. A wrong one costs a look, or at worst puts a wrong reason in a record. */
import { reasonIn } from '../core/reason';
import { isInstanceId } from '../core/signal';
import type { Context } from './context';

export interface Hint {
  readonly detail?: Readonly<Record<string, unknown>>;
}

export async function hear({ records, executions, logger }: Context, { detail }: Hint): Promise<void> {
  const { 'instance-id': id, 'command-id': commandId, EC2InstanceId: leaver, Cause: cause } = detail ?? {};
  if (isInstanceId(leaver) && typeof cause === 'string') {
    // Auto Scaling has finished taking the instance away, and says why.
    const activity = cause.slice(0, 1000);
    await records.annotate(leaver, (record) =>
      record.mode === 'launch' || record.activity ? undefined : { activity, reason: record.reason ?? reasonIn(cause) },
    );
  } else if (isInstanceId(id)) {
    // A command has ended, or EC2 has stopped the instance.
    const token = (await records.latest(id))?.taskToken;
    if (token) await executions.wake(token, typeof commandId === 'string' ? { commandId } : {});
  } else {
    logger.warn('Ignored', { step: 'Wake', reason: 'the event names no instance' });
  }
}
