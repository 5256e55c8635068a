import { ResumeProcessesCommand } from '@aws-sdk/client-auto-scaling';
import { connect } from '../account';
import { change, type ChangeOptions } from '../account/change';
import { groupNamed } from './targets';

export async function run(options: ChangeOptions, group: string): Promise<boolean> {
  const account = await connect(options);
  await groupNamed(account, group);
  return change(account, options, {
    summary: `Resume Terminate in ${group}. Surplus and unhealthy instances leave at once.`,
    data: { group },
    async make() {
      const input = { AutoScalingGroupName: group, ScalingProcesses: ['Terminate'] };
      await account.groups.client().send(new ResumeProcessesCommand(input));
      return { message: `${group} terminates instances again.` };
    },
  });
}
