import { RESTORE_POLICY_TAG, WORKLOAD_TAG } from '../../../lambdas/core/names';
import type { Call } from '../../cloud';
import { mustStayAttached, type Checker } from '../evidence';
import { OTHER_HOOK } from '../scene';

/** What a call changes. For a write to the table, that is what its key names, whatever else the item mentions. */
function subjectOf({ service, input }: Call): unknown {
  if (service !== 'dynamodb') return input;
  const { pk, sk } = (input.Item ?? input.Key) as Record<'pk' | 'sk', { S: string }>;
  return `${pk.S} ${sk.S}`.split(' ');
}

export const eventsAreHints: Checker = function* ({
  cloud,
  bystanders,
  group,
  deployment,
  ownPolicy,
  incidents,
  records,
  trigger,
}) {
  const changes = cloud.calls
    .filter(
      ({ caller, action, service }) =>
        caller !== 'user' && service !== 'states' && !/^(Describe|List|Get|Query)/.test(action),
    )
    .map((call) => ({ action: call.action, text: JSON.stringify(subjectOf(call)) }));
  const serving = bystanders.filter(({ lifecycleStates }) => lifecycleStates.changes.length === 1);
  const untouchable = [
    ...serving.flatMap(({ id, ips }) => [id, ...ips.map((ip) => `"${ip}"`)]),
    '"stranger"',
    OTHER_HOOK,
  ];
  for (const name of untouchable) {
    const touch = changes.find(({ text }) => text.includes(name));
    if (touch) yield `${touch.action} touched ${name}, which was not leaving on our hook`;
  }

  const chosen = bystanders.find(({ id }) =>
    changes.some(({ action, text }) => action.startsWith('Terminate') && text.includes(id)),
  );
  if (chosen) yield `${chosen.id} was terminated by us under ${trigger}, though nothing was wrong with it`;

  const destroyed = deployment.stack.resources.size === 0;
  if (group.exists && (destroyed || (!group.tags[WORKLOAD_TAG] && !mustStayAttached(group, records)))) {
    if (group.hooks.has(deployment.hook)) yield 'our hook outlived the tag or the stack';
    const policyChanged = (group.onAbandon ?? 'terminate') !== (ownPolicy ?? 'terminate');
    if (policyChanged || group.tags[RESTORE_POLICY_TAG]) yield "the group's own retention policy did not come back";
  }
  if (destroyed && !incidents.has('deploy') && cloud.ssm.documents.size > 0) yield 'documents outlived the stack';
};
