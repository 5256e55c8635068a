/** The reads in which one call serves several groups. The first group that needs one makes it for its neighbours too. */
import { chunks, onFirstUse } from '../../lambdas/aws/client';
import { commandsApi } from '../../lambdas/aws/commands';
import type { Group } from '../../lambdas/aws/groups';
import { instancesApi } from '../../lambdas/aws/instances';
import { Combiner } from '../../lambdas/batching/combiner';
import type { Plan } from '../../lambdas/core/plan';
import { PLATFORM_TYPES, platformOf } from '../../lambdas/core/workload';
import type { DrainSummary } from '../../lambdas/store/records';
import { activitiesOf } from './activities';
import { inspect } from './inspect';
import type { Survey } from './survey';

const INSPECTED_PER_GROUP = 3;
/** Those whose tags or tasks are read. */
export const SAMPLED_PER_GROUP = 10;
const SOUGHT_IN_TARGET_GROUPS = 3;
const RECORDS_PER_GROUP = 20;
const PER_CALL = { agents: 50, commands: 50, instances: 200, records: 100, targetGroups: 20 };

export interface Planned {
  readonly group: Group;
  readonly plan: Plan;
}

export const servingIn = ({ members }: Group) =>
  members.filter(({ state }) => state === 'InService').map(({ instanceId }) => instanceId);

/** Gives the result of `read` for the chunk that holds a key. A chunk is read once, when it is first asked for. */
function byChunk<Key, Result>(keyChunks: readonly Key[][], read: (keys: Key[]) => Result) {
  const reads = new Map<Key, () => Result>();
  for (const keys of keyChunks) {
    const once = onFirstUse(() => read(keys));
    for (const key of keys) reads.set(key, once);
  }
  return (key: Key) => reads.get(key)!();
}

function grouped<Item>(items: readonly Item[], nameOf: (item: Item) => string) {
  const lists = new Map<string, Item[]>();
  for (const item of items) (lists.get(nameOf(item)) ?? lists.set(nameOf(item), []).get(nameOf(item))!).push(item);
  return lists;
}

export function fleetOf(survey: Survey, planned: readonly Planned[]) {
  const { account } = survey;
  const groups = planned.map(({ group }) => group);
  const withDocument = planned.filter(({ plan }) => plan.document);
  // It splits a call that AWS refuses for one instance, so that the others still get their answers.
  const combiner = Object.assign(new Combiner(), { isBatching: true });
  const commands = commandsApi(account.config, combiner);
  const instances = instancesApi(account.config, combiner);

  const agentChunks = [withDocument, planned.filter(({ plan }) => !plan.document)].flatMap((some) =>
    chunks(
      some.flatMap(({ group }) => servingIn(group)),
      PER_CALL.agents,
    ),
  );
  const agentsNear = byChunk(agentChunks, commands.agents);
  async function agents(group: Group) {
    const pages = await Promise.all(new Set(servingIn(group).map(agentsNear)));
    return new Map(pages.flat().map((agent) => [agent.InstanceId, agent]));
  }

  async function toInspect({ group, plan }: Planned) {
    const known = await agents(group);
    const isReachable = (id: string) =>
      known.get(id)?.PingStatus === 'Online' && known.get(id)?.PlatformType === PLATFORM_TYPES[platformOf(plan)];
    return servingIn(group).filter(isReachable).slice(0, INSPECTED_PER_GROUP);
  }
  const alike = [...grouped(planned, ({ plan }) => plan.name).values()].flatMap((ofWorkload) =>
    chunks(ofWorkload, Math.floor(PER_CALL.commands / INSPECTED_PER_GROUP)),
  );
  const inspectionsNear = byChunk(alike, async (some) => {
    // A group whose agents cannot be read reports that itself.
    const ids = await Promise.all(some.map((one) => toInspect(one).catch(() => [])));
    return inspect(commands, some[0]!.plan, ids.flat());
  });

  /** EC2's description of the instances that `choose` takes from those that a group has in service. */
  function sample(choose: (serving: string[]) => string[]) {
    const idsOf = (group: Group) => choose(servingIn(group));
    const describedNear = byChunk(chunks(groups.flatMap(idsOf), PER_CALL.instances), (ids) => {
      const described = new Map(ids.map((id) => [id, instances.describe(id)]));
      return Promise.allSettled(described.values()).then(() => described);
    });
    return (group: Group) => Promise.all(idsOf(group).map(async (id) => (await describedNear(id)).get(id)!));
  }

  const history = onFirstUse(async () => {
    const byGroup = grouped<DrainSummary>(await survey.pastDrains(), ({ group }) => group);
    const latestOf = ({ name }: Group) => byGroup.get(name)?.slice(0, RECORDS_PER_GROUP) ?? [];
    const recordsNear = byChunk(chunks(groups.flatMap(latestOf), PER_CALL.records), account.wholeRecords);
    return async (group: Group) =>
      (await Promise.all(new Set(latestOf(group).map(recordsNear)))).flat().filter((one) => one.group === group.name);
  });

  const attached = [...new Set(groups.flatMap(({ targetGroups }) => targetGroups))];
  const describeNear = byChunk(chunks(attached, PER_CALL.targetGroups), survey.elb.describeAhead);

  return {
    agents,
    activities: activitiesOf(account, groups),
    firstInstances: sample((serving) => serving.slice(0, SAMPLED_PER_GROUP)),
    lastInstances: sample((serving) => serving.slice(-SOUGHT_IN_TARGET_GROUPS)),
    pastDrains: async (group: Group) => (await history())(group),

    async inspections(one: Planned) {
      const ids = await toInspect(one);
      return ids.length > 0 ? (await inspectionsNear(one)).filter(({ instanceId }) => ids.includes(instanceId)) : [];
    },

    async targetGroups({ group, plan }: Planned) {
      await Promise.all(group.targetGroups.map(describeNear));
      return survey.elb.ofGroup(group, plan);
    },
  };
}

export type Fleet = ReturnType<typeof fleetOf>;
