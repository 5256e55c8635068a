import type { Ec2Instance } from '../aws/instances';
import type { Cursor } from '../core/cursor';
import { DEAD_STATES } from '../core/lifecycle';
import { statusOfStep, type DrainRecord, type Place } from '../core/record';
import { gone } from '../core/verdict';
import type { Context } from './context';
import type { Drain } from './drain';

/** Opens the traffic paths that the group does not manage, and waits until each finds the instance healthy. */
export async function registerTargets(context: Context, drain: Drain): Promise<Cursor> {
  const startedAt = Date.now();
  const { record } = drain;
  const instance = await context.instances.describe(record.instanceId);
  if (DEAD_STATES.includes(instance.state))
    return drain.conclude(gone('RegisterTargets', `the instance is ${instance.state}`));
  if (record.plan.cluster) {
    const cluster = await context.cluster(record.plan.cluster);
    const node = await cluster.find(instance);
    const obstacle = node
      ? await cluster.admit(node, !!record.returns)
      : `the instance has not joined ${record.plan.cluster.name}`;
    if (obstacle) return drain.waitFor(obstacle, startedAt);
  }
  const places = await placesFor(context, record);
  // So that a drain after a crash here knows that traffic may have come.
  if (places.length > 0 && !statusOfStep(record, 'RegisterTargets')) await drain.reach('waiting', startedAt);
  const obstacles = await Promise.all(places.map((place) => join(context, place, instance, record)));
  const obstacle = obstacles.find(Boolean);
  if (obstacle) return drain.waitFor(obstacle, startedAt);
  await drain.reach('ok', startedAt);
  drain.log('Registered', { places: places.map(({ id }) => id) });
  return drain.onward();
}

/** What its drain left comes back exactly as it was. A `launch` section adds whatever the workload names. */
async function placesFor(
  { groups, tagging }: Context,
  { plan, group: name, places = [] }: DrainRecord,
): Promise<readonly Place[]> {
  if (!plan.launch.always) return places;
  const [group, tagged] = await Promise.all([groups.named(name), tagging.balancersOf(plan.name)]);
  const unattached = (key: 'targetGroups' | 'classicLoadBalancers') =>
    [...new Set([...tagged[key], ...plan[key]])].filter((id) => !group?.[key].includes(id));
  const named: Place[] = [
    ...unattached('targetGroups').map((id) => ({ kind: 'targetGroup', id }) as const),
    ...unattached('classicLoadBalancers').map((id) => ({ kind: 'classic', id }) as const),
    ...plan.cloudMapServices.map((id) => ({ kind: 'cloudMap', id }) as const),
  ];
  return [...places, ...named.filter(({ id }) => !places.some((place) => place.id === id))];
}

async function join(context: Context, place: Place, instance: Ec2Instance, { plan }: DrainRecord) {
  switch (place.kind) {
    case 'targetGroup':
      return context.targetGroups.join(place.id, instance, place.targets);
    case 'classic':
      return context.classic.join(place.id, instance);
    case 'cloudMap':
      return (await context.cloudMap()).join(place.id, instance, plan.launch.port, place.entries);
  }
}
