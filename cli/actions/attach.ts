import { CreateOrUpdateTagsCommand } from '@aws-sdk/client-auto-scaling';
import { InvalidArgumentError } from 'commander';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { namesWorkload } from '../../lambdas/core/tag';
import { connect } from '../account';
import { change, type ChangeOptions } from '../account/change';
import { ourCommand } from '../account/command-line';
import { groupNamed } from './targets';

export async function run(options: ChangeOptions, group: string, wanted?: string): Promise<boolean> {
  const account = await connect(options);
  const [{ tags }, { plans }] = await Promise.all([groupNamed(account, group), account.registry.read()]);
  const names = plans.map(({ name }) => name);
  const workload = names.find((name) => (wanted === undefined ? names.length === 1 : namesWorkload(wanted, name)));
  if (workload === undefined) {
    const fault = wanted === undefined ? 'Name a workload' : `The workload ${wanted} is not deployed`;
    throw new InvalidArgumentError(
      `${fault}. The workloads of the stack ${account.stack} are: ${names.join(', ') || 'none'}.`,
    );
  }
  const before = tags.get(WORKLOAD_TAG);
  const replacing = before && !namesWorkload(before, workload) ? `, in place of ${before}` : '';
  return change(account, options, {
    summary: `Tag the group ${group} ${WORKLOAD_TAG}=${workload}${replacing}.`,
    data: { group, workload },
    async make() {
      const tag = { ResourceId: group, ResourceType: 'auto-scaling-group', Key: WORKLOAD_TAG, Value: workload };
      await account.groups
        .client()
        .send(new CreateOrUpdateTagsCommand({ Tags: [{ ...tag, PropagateAtLaunch: false }] }));
      return {
        message: `${group} gets its hook within a minute. Then: ${ourCommand(options, 'doctor', '--group', group)}`,
      };
    },
  });
}
