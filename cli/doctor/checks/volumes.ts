import { volumesApi } from '../../../lambdas/aws/volumes';
import { WORKLOAD_TAG } from '../../../lambdas/core/names';
import { type Check, finding } from '../../troubleshooting/check';
import type { Site } from '../site';

export const volumes: Check<Site> = {
  name: 'volumes',
  appliesTo: ({ plan }) => plan.volume !== undefined,
  async run({ account, plan }) {
    const all = await volumesApi(account.instances.client).of(plan.name);
    if (all.length === 0) {
      const remedy = `Tag each data volume ${WORKLOAD_TAG}=${plan.name}. A volume with Multi-Attach cannot be used.`;
      return [finding('No volume is tagged with the workload, so a new instance would wait for one.', remedy)];
    }
    return all
      .filter(({ diesWithInstance }) => diesWithInstance)
      .map(({ id, attachment }) =>
        finding(
          `${id} has DeleteOnTermination, so it is lost if ${attachment?.instanceId} ends before it is detached.`,
          'Turn DeleteOnTermination off with aws ec2 modify-instance-attribute --block-device-mappings, and in the launch template.',
        ),
      );
  },
};
