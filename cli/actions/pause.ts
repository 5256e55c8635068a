import { TERRAFORM_UNDOES_PAUSE } from '../../lambdas/core/pausing';
import { connect } from '../account';
import { change, type ChangeOptions } from '../account/change';
import { ourCommand } from '../account/command-line';
import { groupNamed } from './targets';

export async function run(options: ChangeOptions, group: string): Promise<boolean> {
  const account = await connect(options);
  await groupNamed(account, group);
  return change(account, options, {
    summary: `Suspend Terminate in ${group}: no scale-in, refresh or replacement of unhealthy instances. Open drains go on.`,
    data: { group },
    async make() {
      await account.capacity.suspendTermination(group);
      const undo = ourCommand(options, 'resume', group);
      return { message: `${group} is paused. ${TERRAFORM_UNDOES_PAUSE} To end the pause yourself: ${undo}` };
    },
  });
}
