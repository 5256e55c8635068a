import { RESTORE_POLICY_TAG, WORKLOAD_TAG } from '../../../lambdas/core/names';
import type { Checker } from '../evidence';
import { OTHER_HOOK } from '../scene';

export const eventsAreHints: Checker = function* ({ cloud, bystanders, group, deployment, ownPolicy, incidents }) {
  const changes = cloud.calls
    .filter(
      ({ caller, action, service }) =>
        caller !== 'user' && service !== 'states' && !/^(Describe|List|Get|Query)/.test(action),
    )
    .map(({ action, input }) => ({ action, text: JSON.stringify(input) }));
  const serving = bystanders.filter(({ lifecycleState }) => lifecycleState === 'InService');
  const untouchable = [
    ...serving.flatMap(({ id, ips }) => [id, ...ips.map((ip) => `"${ip}"`)]),
    '"stranger"',
    OTHER_HOOK,
  ];
  for (const name of untouchable) {
    const touch = changes.find(({ text }) => text.includes(name));
    if (touch) yield `${touch.action} touched ${name}, which was not leaving on our hook`;
  }

  const destroyed = deployment.stack.resources.size === 0;
  if (group.exists && (destroyed || !group.tags[WORKLOAD_TAG])) {
    if (group.hooks.has(deployment.hook)) yield 'our hook outlived the tag or the stack';
    const policyChanged = (group.onAbandon ?? 'terminate') !== (ownPolicy ?? 'terminate');
    if (policyChanged || group.tags[RESTORE_POLICY_TAG]) yield "the group's own retention policy did not come back";
  }
  if (destroyed && !incidents.has('deploy') && cloud.ssm.documents.size > 0) yield 'documents outlived the stack';
};
