import { spellDuration } from '../../../../lambdas/core/duration';
import { advice, type Check, finding } from '../../../troubleshooting/check';
import type { Site } from '../../site';
import { terminateHooksOf } from '../hooks';

const NODE_GROUP_TAG = 'eks:nodegroup-name';
const EKS_HOOK = 'Terminate-LC-Hook';

export const managedNodeGroup: Check<Site> = {
  name: 'managed-node-group',
  appliesTo: ({ group }) => group.tags.has(NODE_GROUP_TAG),
  async run(site) {
    const { group, plan } = site;
    const hook = (await terminateHooksOf(site)).find(({ name }) => name === EKS_HOOK);
    const updates = 'In an update of the node group, EKS evicts the pods before a drain begins.';
    const subject = `This is the EKS managed node group ${group.tags.get(NODE_GROUP_TAG)}.`;
    const selfManaged = 'Run pods that must finish in a self-managed group.';
    if (!hook) return advice(`${subject} Its hook ${EKS_HOOK} is gone. ${updates}`, selfManaged);

    const story = [
      subject,
      `At a scale-in EKS evicts the pods at once, ${plan.cluster ? 'at the same time as' : 'and does not wait for'} asg-drain.`,
      `It gives up after 15m, and its hook ${EKS_HOOK} times out after ${spellDuration(hook.timeoutSeconds)}.`,
      `The coordinator's hook holds the instance for up to ${spellDuration(plan.deadlineSeconds)}, and the instance is terminated once both hooks have released it.`,
      updates,
      'So the deadline, settle, waitFor, stopLast, leave and protecting annotations keep no pod from being evicted, and retain keeps the instance but not its pods.',
    ].join(' ');
    const relied = [
      ...(['waitFor', 'stopLast', 'leave'] as const).filter((key) => plan.cluster?.[key]?.length),
      ...(plan.defaultResult === 'retain' ? ['retain'] : []),
    ];
    return relied.length > 0
      ? finding(story, `The workload relies on ${relied.join(', ')}. Remove that, or use a self-managed group.`)
      : advice(story, selfManaged);
  },
};
