/** AWS Node Termination Handler: a DaemonSet that reads its own node's metadata, or a Deployment that reads a queue. */
import type { Ec2Instance } from '../../../../lambdas/aws/instances';
import { advice, type Check, finding, type Finding } from '../../../troubleshooting/check';
import { type Container, containerOf, type Pod } from '../../kubernetes';
import type { Site } from '../../site';
import { isEks, readCluster } from '../eks';

const NAME = 'aws-node-termination-handler';
const EVICTS = 'evicts every pod but those of DaemonSets at once, as disruption budgets allow';
const UNPROTECTED = 'settle, waitFor, stopLast, leave and protecting annotations keep no pod from being evicted';

/** What its metadata mode drains on besides a scale-in, with each setting's default. */
const OTHER_TRIGGERS = [
  ['ENABLE_SPOT_INTERRUPTION_DRAINING', true, 'a Spot warning'],
  ['ENABLE_SCHEDULED_EVENT_DRAINING', true, 'scheduled maintenance'],
  ['ENABLE_REBALANCE_DRAINING', false, 'a rebalance recommendation'],
] as const;

/** Each setting is a variable, and a flag of the same name that overrides it. An empty variable is not set. */
function settingOf({ command = [], args = [], env = [], envFrom = [] }: Container, name: string): string | undefined {
  const flag = new RegExp(`^--?${name.toLowerCase().replaceAll('_', '-')}(?:=(.*))?$`);
  const words = [...command, ...args];
  const at = words.findLastIndex((word) => flag.test(word));
  // Only a flag that is no switch takes the next word as its value.
  if (at >= 0) return flag.exec(words[at]!)![1] ?? (name.endsWith('_TAG') ? words[at + 1] : 'true');
  const variable = env.findLast((one) => one.name === name);
  if (variable ? variable.valueFrom : envFrom.length > 0)
    throw new Error(`Node Termination Handler runs here, and may take ${name} from a ConfigMap or Secret.`);
  return variable?.value || undefined;
}

const isTrue = (value: string) => /^(1|t|true)$/i.test(value);
const isOn = (handler: Container, name: string, byDefault = false) =>
  isTrue(settingOf(handler, name) ?? String(byDefault));
const readsQueue = (handler: Container) => isOn(handler, 'ENABLE_SQS_TERMINATION_DRAINING');

function judgeQueueMode(handler: Container, instances: readonly Ec2Instance[], hook: string): Finding | undefined {
  const tag = settingOf(handler, 'MANAGED_TAG') ?? settingOf(handler, 'MANAGED_ASG_TAG') ?? `${NAME}/managed`;
  const checksTag = isTrue(
    settingOf(handler, 'CHECK_TAG_BEFORE_DRAINING') ?? settingOf(handler, 'CHECK_ASG_TAG_BEFORE_DRAINING') ?? 'true',
  );
  if (checksTag && !instances.some(({ tags }) => tags.has(tag))) return undefined;
  const scope = checksTag ? `they have the tag ${tag}` : 'it checks no tag';
  const action = isOn(handler, 'CORDON_ONLY') ? 'only cordons the node' : EVICTS;
  const removeTag = `the tag ${tag} off the group, its launch template and its instances`;
  return finding(
    `Node Termination Handler, in queue mode, acts on these instances, since ${scope}. It ${action}. Then it completes whichever hook its event names, and the EventBridge rule in its guide also sends it the events of ${hook}. So the instance can end in the middle of a drain, and the deadline, settle, waitFor, annotations and retain guarantee nothing.`,
    `${checksTag ? 'Take' : 'Set checkTagBeforeDraining: true in its chart, and keep'} ${removeTag}. Then delete any hook that was made for it, which nothing would complete.`,
  );
}

function judgeMetadataMode(handler: Container): Finding | undefined {
  const subject =
    "Node Termination Handler runs on these nodes, in IMDS mode. It has no hook, so the coordinator's hook holds the instance";
  if (isOn(handler, 'DRY_RUN') || isOn(handler, 'CORDON_ONLY'))
    return advice(`${subject}. It is set to evict nothing, so asg-drain does.`, 'Nothing needs to change.');
  const onScaleIn = isOn(handler, 'ENABLE_ASG_LIFECYCLE_DRAINING');
  const triggers = [
    ...(onScaleIn ? ['every scale-in'] : []),
    ...OTHER_TRIGGERS.flatMap(([name, byDefault, event]) => (isOn(handler, name, byDefault) ? event : [])),
  ];
  if (triggers.length === 0) return undefined;
  const story = `${subject} until the node is empty or the deadline comes. On ${triggers.join(' or ')} it ${EVICTS}. Then ${UNPROTECTED}, and retain keeps no evicted pod.`;
  const keepOff = "keep its DaemonSet off this group's nodes";
  return onScaleIn
    ? finding(story, `Set enableASGLifecycleDraining: false in its chart, or ${keepOff}.`)
    : advice(story, `For asg-drain alone to evict, set cordonOnly: true in its chart, or ${keepOff}.`);
}

const handlersIn = (pods: readonly Pod[]) => pods.flatMap((pod) => containerOf(pod, NAME, NAME) ?? []);

export const terminationHandler: Check<Site> = {
  name: 'termination-handler',
  appliesTo: isEks,
  async run(site) {
    const [{ pods, ownPods }, instances] = await Promise.all([readCluster(site), site.instances()]);
    const ofQueues = handlersIn(pods).filter(readsQueue);
    const ofOwnNodes = handlersIn(ownPods).filter((handler) => !readsQueue(handler));
    const all = [
      ...ofQueues.flatMap((handler) => judgeQueueMode(handler, instances, site.account.hook) ?? []),
      ...ofOwnNodes.flatMap((handler) => judgeMetadataMode(handler) ?? []),
    ];
    // Its replicas all give the same note.
    return [...new Map(all.map((one) => [one.cause, one])).values()];
  },
};
