import { isDeepStrictEqual } from 'node:util';
import { spellDuration } from '../../../lambdas/core/duration';
import { hookName, hookSettings } from '../../../lambdas/core/hook';
import type { Transition } from '../../../lambdas/core/lifecycle';
import { HOOK_PREFIX, MANAGED_DRAINING_HOOK } from '../../../lambdas/core/names';
import { needsLaunchHook } from '../../../lambdas/reconcile/attach';
import { type Check, finding } from '../../troubleshooting/check';
import type { Site } from '../site';

const RECONCILER_REMEDY =
  "The reconciler corrects the hook within minutes, once the group has no open drain. If it does not, read the reconciler's log.";

export async function terminateHooksOf({ hooks, plan }: Site) {
  return (await hooks())
    .filter(({ transition }) => transition === hookSettings(plan, 'terminate').transition)
    .map(({ name, timeoutSeconds, defaultResult }) => ({
      name,
      timeoutSeconds: Number(timeoutSeconds),
      defaultResult,
    }));
}

export const hooks: Check<Site> = {
  name: 'hooks',
  async run(site) {
    const { account, group, plan } = site;
    const found = new Map((await site.hooks()).map(({ name, ...settings }) => [name, settings]));
    const rival = [...found.keys()].find((name) => name.startsWith(HOOK_PREFIX));
    if (rival && !rival.startsWith(account.hook) && !found.has(account.hook)) {
      const remedy =
        "Run doctor again with --stack and that coordinator's stack name, or remove the workload from one of the two coordinators.";
      return [finding(`Another coordinator has this group, with the hook ${rival}.`, remedy)];
    }
    const transitions: Transition[] = needsLaunchHook(group, plan) ? ['terminate', 'launch'] : ['terminate'];
    return transitions.flatMap((transition) => {
      const name = hookName(account.hook, transition);
      if (isDeepStrictEqual(found.get(name), hookSettings(plan, transition))) return [];
      const fault = found.has(name) ? "does not have the workload's settings" : 'is missing';
      return finding(`The ${transition} hook ${name} ${fault}.`, RECONCILER_REMEDY);
    });
  },
};

export const retention: Check<Site> = {
  name: 'retention',
  appliesTo: ({ plan }) => plan.defaultResult === 'retain',
  run: ({ group }) =>
    group.retains
      ? []
      : [
          finding(
            "The workload has defaultResult: retain, but the group's instance lifecycle policy would terminate the instance after an unclean drain.",
            "Set TerminateHookAbandon to retain in the group's own template, so that no deploy turns it off again.",
          ),
        ],
};

export const otherHooks: Check<Site> = {
  name: 'other-hooks',
  async run(site) {
    const { defaultResult, deadlineSeconds, cluster } = site.plan;
    const others = (await terminateHooksOf(site)).filter(({ name }) => !name.startsWith(HOOK_PREFIX));
    return others.flatMap(({ name, timeoutSeconds, ...hook }) => {
      const ours = finding(
        `With defaultResult: ${defaultResult}, an ABANDON from the coordinator's hook cuts off the hook ${name}.`,
        "Use defaultResult: continue, or move that hook's work into the workload's steps and delete it.",
      );
      const theirs = finding(
        `The hook ${name} abandons after ${spellDuration(timeoutSeconds)} without a heartbeat, which cuts off a drain of up to ${spellDuration(deadlineSeconds)}.`,
        'Set its default result to CONTINUE, or its timeout above the deadline.',
      );
      const cutsOursOff = hook.defaultResult === 'ABANDON' && timeoutSeconds < deadlineSeconds;
      // A drain of an ECS instance answers CONTINUE while that hook has tasks to wait for.
      const isSpared = defaultResult === 'continue' || (cluster?.kind === 'ecs' && name === MANAGED_DRAINING_HOOK);
      return [...(isSpared ? [] : [ours]), ...(cutsOursOff ? [theirs] : [])];
    });
  },
};
