import { spellDuration } from '../../../lambdas/core/duration';
import { isStopping, namesOf, taskFilters } from '../../../lambdas/clusters/ecs/tasks';
import { sort } from '../../../lambdas/clusters/filters';
import { type Check, finding, some } from '../../troubleshooting/check';
import type { Site } from '../site';

const DAY_SECONDS = 86_400;

/** A drain waits for a standalone task as for a job, but an agent never ends. */
export const standaloneTasks: Check<Site> = {
  name: 'standalone-tasks',
  appliesTo: ({ plan }) => plan.cluster?.kind === 'ecs',
  async run({ plan, tasks }) {
    const named = plan.cluster!;
    const longSeconds = Math.max(DAY_SECONDS, plan.deadlineSeconds);
    // Services and protection only tell the tasks of services apart.
    const agents = sort(await tasks(), taskFilters({ named, services: [], protectedIds: [] }))
      .filter(({ item, filter }) => filter.name === 'standalone' && !isStopping(item))
      .filter(({ item }) => Date.now() - Number(item.startedAt) > longSeconds * 1000);
    const families = [...new Set(agents.map(({ item }) => namesOf(item).at(-1)!))];
    if (families.length === 0) return [];
    return finding(
      `Standalone tasks of ${some(families)} have run for more than ${spellDuration(longSeconds)}, as agents do. A task that never ends makes each drain of its instance wait for the whole time for work, ${spellDuration(plan.budget.workSeconds)}.`,
      `Set stopLast: [${[...(named.stopLast ?? []), ...families].join(', ')}] in the workload. If one is a job that does end, name it in waitFor instead.`,
    );
  },
};
