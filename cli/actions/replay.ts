import { isWaiting } from '../../lambdas/core/lifecycle';
import { connect, type Account } from '../account';
import { change, type ChangeOptions } from '../account/change';
import { ourCommand } from '../account/command-line';

/** Starts an execution that takes over even from an owner that runs. Resolves to its name. */
export async function takeOver({ executions, stateMachineArn }: Account, instanceId: string, why: string) {
  const name = `${instanceId}-${why}-${Date.now()}`;
  await executions.start(stateMachineArn, name, { instanceId });
  return name;
}

export async function run(options: ChangeOptions, instanceId: string): Promise<boolean> {
  const account = await connect(options);
  const [record, member] = await Promise.all([
    account.records.latest(instanceId),
    account.groups.membership(instanceId),
  ]);
  const isOpen = record?.status === 'open';
  if (!isOpen && !isWaiting(member?.state))
    throw new Error(
      `There is nothing to replay: ${instanceId} has no open drain, and is ${member?.state ?? 'in no group'}.`,
    );
  return change(account, options, {
    summary: isOpen
      ? `Start a new execution that takes over the work on ${instanceId}. The deadline stays the same.`
      : `Start an execution for ${instanceId}. It does nothing unless the instance is waiting on this coordinator's lifecycle hook.`,
    data: { instanceId },
    async make() {
      const execution = await takeOver(account, instanceId, 'replay');
      return { execution, message: `Started ${execution}. To follow it: ${ourCommand(options, 'show', instanceId)}` };
    },
  });
}
