import { DeleteTagsCommand } from '@aws-sdk/client-auto-scaling';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { connect } from '../account';
import { change, type ChangeOptions } from '../account/change';
import { groupNamed } from './targets';

export async function run(options: ChangeOptions, group: string): Promise<boolean> {
  const account = await connect(options);
  const workload = (await groupNamed(account, group)).tags.get(WORKLOAD_TAG);
  if (workload === undefined) throw new Error(`${group} has no tag ${WORKLOAD_TAG}, so there is nothing to remove.`);
  return change(account, options, {
    summary: `Remove ${WORKLOAD_TAG}=${workload} from the group ${group}. Its instances will be terminated without a drain.`,
    data: { group, workload },
    async make() {
      const tag = { ResourceId: group, ResourceType: 'auto-scaling-group', Key: WORKLOAD_TAG };
      await account.groups.client().send(new DeleteTagsCommand({ Tags: [tag] }));
      return { message: `${group} loses its hook within a minute, or when its open drains have ended.` };
    },
  });
}
