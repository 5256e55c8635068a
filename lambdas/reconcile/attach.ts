/** Brings one group's hook and retention policy in line with its tag. */
import { isDeepStrictEqual } from 'node:util';
import type { Group } from '../aws/groups';
import type { HookSettings } from '../aws/hooks';
import type { Attachment } from '../aws/registry';
import { isAboutToWait, isWaiting } from '../core/lifecycle';
import { HOOK_PREFIX, RESTORE_POLICY_TAG, WORKLOAD_TAG } from '../core/names';
import type { Plan } from '../core/record';
import type { Context } from './context';

/** A tag is typed by hand, so its letter case and stray spaces do not matter. */
export function planFor(group: Group | undefined, plans: readonly Plan[]): Plan | undefined {
  const name = group?.tags.get(WORKLOAD_TAG)?.trim().toLowerCase();
  return plans.find((plan) => plan.name.toLowerCase() === name);
}

const hookFor = (plan: Plan) =>
  ({
    timeoutSeconds: plan.heartbeatTimeoutSeconds,
    defaultResult: plan.defaultResult === 'continue' ? 'CONTINUE' : 'ABANDON',
  }) as const;

const needsRetention = (group: Group, plan: Plan) => plan.defaultResult === 'retain' && !group.retains;
const needsRestoring = (group: Group, plan?: Plan) =>
  plan?.defaultResult !== 'retain' && group.tags.has(RESTORE_POLICY_TAG);

/** Whether all is as it should be, as far as can be told without another call. */
export function looksSettled(group: Group | undefined, attachment: Attachment | undefined, plan: Plan | undefined) {
  if (!group || !attachment || !plan) return false;
  const current = attachment.applied && attachment.arn === group.arn && isDeepStrictEqual(attachment.plan, plan);
  return current && !needsRetention(group, plan) && !needsRestoring(group, plan);
}

/** The first coordinator to attach keeps the group. If two did so at once, the name that sorts first does. */
const rivalIn = (hooks: Map<string, HookSettings>, ours: string) =>
  [...hooks.keys()].find((other) => other.startsWith(HOOK_PREFIX) && (!hooks.has(ours) || other < ours));

/** Whether nobody has deleted or edited our hook, or set one beside it that has the better claim. */
export async function isHookIntact({ hooks, hook }: Context, { group, plan }: Attachment): Promise<boolean> {
  const found = await hooks.list(group);
  return !!found && isDeepStrictEqual(found.get(hook), hookFor(plan)) && !rivalIn(found, hook);
}

export async function reconcileGroup(
  context: Context,
  name: string,
  known: { group?: Group; attachment?: Attachment },
  plans: readonly Plan[],
) {
  const hooks = await context.hooks.list(name);
  if (!hooks) return context.registry.dropAttachment(name);
  const ours = hooks.get(context.hook);
  const rival = rivalIn(hooks, context.hook);
  if (rival) context.logger.warn('Another coordinator has this group', { group: name, hook: rival });

  let { group } = known;
  let plan = rival ? undefined : planFor(group, plans);
  const { attachment } = known;
  if (attachment && ours && !isDeepStrictEqual(attachment.plan, plan)) {
    // Changing or deleting a hook acts on its open actions, so look again at the last moment, and wait for them.
    group = await context.groups.named(name, { withMembers: true });
    if (!group) return;
    plan = (await isBusy(context, group)) ? attachment.plan : rival ? undefined : planFor(group, plans);
  }
  group ??= await context.groups.named(name);
  if (!group) return;

  if (plan) {
    const wanted = { group: name, arn: group.arn, plan, applied: true };
    const inPlace = isDeepStrictEqual(ours, hookFor(plan));
    if (!inPlace) {
      // Stored first, so that no hook exists that we would not know to remove.
      await context.registry.saveAttachment({ ...wanted, applied: false });
      await context.hooks.put(name, hookFor(plan));
      context.logger.info('Hook set', { group: name, workload: plan.name, ...hookFor(plan) });
    }
    const stored = attachment?.applied && attachment.arn === group.arn && isDeepStrictEqual(attachment.plan, plan);
    if (!inPlace || !stored) await context.registry.saveAttachment(wanted);
    if (needsRetention(group, plan)) await context.hooks.turnRetentionOn(name);
    if (needsRestoring(group, plan)) await context.hooks.restoreRetention(name);
  } else if (attachment) {
    if (!rival && needsRestoring(group)) await context.hooks.restoreRetention(name);
    await context.hooks.remove(name);
    await context.registry.dropAttachment(name);
    context.logger.info('Group detached', { group: name });
  }
}

/** An instance that waits counts as ours, unless we have given our decision and its action is closed. */
async function isBusy({ records, groups }: Context, group: Group): Promise<boolean> {
  if (group.members.some(({ state }) => isAboutToWait(state))) return true;
  for (const { instanceId } of group.members.filter(({ state }) => isWaiting(state))) {
    if ((await records.latest(instanceId))?.status !== 'closed') return true;
    if ((await groups.heartbeat(group.name, instanceId)) === 'accepted') return true;
  }
  return (await records.withStatus('open')).some((drain) => drain.group === group.name);
}
