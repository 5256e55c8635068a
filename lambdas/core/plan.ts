import { byTrafficKey } from '../traffic/sources';
import { WORKLOAD_TAG } from './names';
import { namesWorkload } from './tag';
import type { Policy } from './workload';

export interface PlanDocuments {
  /** Each is empty where nothing runs on the instance. */
  readonly document: string;
  readonly launchDocument: string;
  /** A document from before the registrar has only one version, and its plan pins none. */
  readonly documentVersion?: string;
  readonly launchDocumentVersion?: string;
}

/** A workload as deployed. A drain keeps its own copy, so a later deploy cannot change it. */
export interface Plan extends Policy, PlanDocuments {
  /** Its documents take the parameter `sentAt`. Those that a plan from 0.1.0 names refuse it. */
  readonly takesSentAt?: true;
  /** Its drain document can learn a later deadline. Earlier ones refuse an order that names an extension. */
  readonly takesExtensions?: true;
}

export const NO_DOCUMENTS: PlanDocuments = { document: '', launchDocument: '' };

/** Leaves the workload's commands behind: they belong in its document alone. */
export const planOf = (workload: Policy, documents: PlanDocuments): Plan => ({
  name: workload.name,
  platform: workload.platform,
  deadlineSeconds: workload.deadlineSeconds,
  budget: workload.budget,
  defaultResult: workload.defaultResult,
  heartbeatTimeoutSeconds: workload.heartbeatTimeoutSeconds,
  maxHeartbeats: workload.maxHeartbeats,
  settleSeconds: workload.settleSeconds,
  ...byTrafficKey((key) => workload[key]),
  versionTag: workload.versionTag,
  onInstance: workload.onInstance,
  launch: workload.launch,
  cluster: workload.cluster,
  maxConcurrent: workload.maxConcurrent,
  rebalance: workload.rebalance,
  maintenance: workload.maintenance,
  breaker: workload.breaker,
  volume: workload.volume,
  alertTopic: workload.alertTopic,
  document: documents.document,
  documentVersion: documents.documentVersion,
  launchDocument: documents.launchDocument,
  launchDocumentVersion: documents.launchDocumentVersion,
  takesSentAt: true,
  takesExtensions: true,
});

export const documentsOf = (plan: Plan) => [plan.document, plan.launchDocument].filter(Boolean);

/** A launch runs on the drain's machinery, with its own limits and document. */
export const planOfLaunch = (plan: Plan): Plan => ({
  ...plan,
  ...plan.launch,
  document: plan.launchDocument,
  documentVersion: plan.launchDocumentVersion,
});

interface TaggedGroup {
  readonly tags: ReadonlyMap<string, string>;
  readonly reusesWithoutBoot: boolean;
}

/** The plan that a group's tag names. A tag that names none may be a mistake, so the `last` workload then stands. */
export function planFor(group: TaggedGroup | undefined, plans: readonly Plan[], last?: Plan): Plan | undefined {
  const tag = group?.tags.get(WORKLOAD_TAG);
  if (!group || tag === undefined) return undefined;
  const named = (text?: string) => plans.find(({ name }) => namesWorkload(text, name));
  const plan = named(tag) ?? named(last?.name);
  if (!plan || plan.launch.always || !group.reusesWithoutBoot) return plan;
  // Only the coordinator starts such an instance's app again. If it is down, the instance must not serve.
  return { ...plan, launch: { ...plan.launch, defaultResult: 'abandon' } };
}
