import type { Context } from './context';

/** An SSM command ended, or EC2 stopped an instance. */
export interface WakeEvent {
  readonly detail?: { readonly 'instance-id'?: unknown; readonly 'command-id'?: unknown };
}

/** Resumes the execution that sleeps on this instance. It changes nothing, so a wrong wake costs only a look. */
export async function wake({ records, executions, logger }: Context, { detail }: WakeEvent): Promise<void> {
  const { 'instance-id': instanceId, 'command-id': commandId } = detail ?? {};
  if (typeof instanceId !== 'string' || !instanceId.startsWith('i-')) {
    logger.warn('Ignored', { step: 'Wake', reason: 'the event names no instance' });
    return;
  }
  const token = (await records.latest(instanceId))?.taskToken;
  if (token) await executions.wake(token, typeof commandId === 'string' ? { commandId } : {});
}
