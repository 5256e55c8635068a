/** One tagged group as the checks see it. Each fact is fetched once, and only if a check asks. */
import { onFirstUse } from '../../lambdas/aws/client';
import { ecsApi } from '../../lambdas/clusters/ecs/api';
import { readHooks } from '../troubleshooting/group';
import { type Fleet, type Planned, SAMPLED_PER_GROUP, servingIn } from './fleet';
import type { Survey } from './survey';

export function siteOf(survey: Survey, fleet: Fleet, planned: Planned) {
  const { account } = survey;
  const { group, plan } = planned;
  const serving = servingIn(group);

  const tasks = onFirstUse(async () => {
    const { name } = plan.cluster!;
    const hosts = (await survey.clusters.activeHosts(name)).filter((host) =>
      serving.includes(host.ec2InstanceId ?? ''),
    );
    if (hosts.length === 0)
      throw new Error(`No instance of the group was found in the cluster ${name}. Check the workload's cluster.`);
    const api = ecsApi(account.config, name);
    const lists = hosts.slice(0, SAMPLED_PER_GROUP).map((host) => api.tasks(host.containerInstanceArn!, []));
    return (await Promise.all(lists)).flat();
  });

  return {
    ...survey,
    group,
    plan,
    serving,
    agents: onFirstUse(() => fleet.agents(group)),
    inspections: onFirstUse(() => fleet.inspections(planned)),
    /** The latest that reached a verdict on their work, newest first. */
    pastDrains: () => fleet.pastDrains(group),
    /** The latest, newest first. */
    activities: () => fleet.activities(group),
    /** The ECS tasks on some of its instances. */
    tasks,
    /** Some of those in service. */
    instances: () => fleet.firstInstances(group),
    /** The few in service that the group lists last. */
    lastInstances: () => fleet.lastInstances(group),
    hooks: onFirstUse(() => readHooks(account, group.name)),
    targetGroups: onFirstUse(() => fleet.targetGroups(planned)),
  };
}

export type Site = ReturnType<typeof siteOf>;
