import { type ClientConfig, onFirstUse } from '../aws/client';
import type { Group, groupsApi } from '../aws/groups';
import type { Ec2Instance } from '../aws/instances';
import { Combiner } from '../batching/combiner';
import type { SharedRead } from '../batching/shared-reads';
import type { Plan } from '../core/plan';
import type { DrainRecord, SavedRegistration } from '../core/record';
import type { Registration } from './source';
import { byTrafficKey, idsOf, TRAFFIC_KEYS, TRAFFIC_SOURCES, type TrafficKey } from './sources';
import { taggingApi } from './tagging';

/** `saved` says how to put the instance back, unless Auto Scaling does that itself. */
export type FoundRegistration = Registration & { readonly id: string; readonly saved?: SavedRegistration };

/** Notes a call's failure, and gives undefined for it. */
type Attempt = <Value>(call: Promise<Value>) => Promise<Value | undefined>;

export function trafficApi(config: ClientConfig, combiner: Combiner, groups: ReturnType<typeof groupsApi>) {
  const tagging = taggingApi(config, combiner);
  const calls = byTrafficKey((key) => onFirstUse(async () => (await TRAFFIC_SOURCES[key].load())(config, combiner)));

  async function attachedTo(name: string) {
    const group = await groups.named(name);
    return group && byTrafficKey((key) => idsOf(key, group));
  }

  return {
    tagging,
    exists: async (key: TrafficKey, id: string) => (await calls[key]()).exists?.(id),

    /** Asks every traffic source of the workload for the instance's registration. */
    async findRegistrations(
      { group: name, plan, hookState }: DrainRecord,
      instance: Ec2Instance,
      attempt: Attempt,
      shared: SharedRead,
    ) {
      const [group, tagged] = await Promise.all([
        attempt(shared(`attached to ${name}`, () => attachedTo(name))),
        attempt(shared(`tagged for ${plan.name}`, () => tagging.balancersOf(plan.name))),
      ]);
      const ask = async (key: TrafficKey, id: string): Promise<{ absent: boolean; found?: FoundRegistration }> => {
        const attached = idsOf(key, group).includes(id);
        const registration = await (await calls[key]()).registration(id, instance, attached, shared);
        const saved = attached ? undefined : { kind: TRAFFIC_SOURCES[key].kind, id, entries: registration?.entries };
        // By the time of the hook, Auto Scaling has deregistered the instance from all that is attached.
        const absent = !registration?.listed && (!attached || hookState.is === 'expected');
        return { absent, found: registration && { ...registration, id, saved } };
      };
      const answers = await Promise.all(
        TRAFFIC_KEYS.flatMap((key) => idsOf(key, group, tagged, plan).map((id) => attempt(ask(key, id)))),
      );
      return {
        registrations: answers.flatMap((answer) => answer?.found ?? []),
        /** One source that fails keeps traffic from counting as closed, but does not keep the others open. */
        complete: [group, tagged, ...answers].every((answer) => answer !== undefined),
        /** A source that could have listed the instance did not, and nothing else says that it has left there. */
        hasAbsences: answers.some((answer) => answer?.absent),
      };
    },

    /** What its drain left comes back exactly as it was. A `launch` section adds whatever the workload names. */
    async registrationsToMake(plan: Plan, groupName: string, saved: readonly SavedRegistration[]) {
      if (!plan.launch.always) return saved;
      const [group, tagged] = await Promise.all([groups.named(groupName), tagging.balancersOf(plan.name)]);
      const added = TRAFFIC_KEYS.flatMap((key) =>
        idsOf(key, tagged, plan)
          .filter((id) => !idsOf(key, group).includes(id) && !saved.some((one) => one.id === id))
          .map((id): SavedRegistration => ({ kind: TRAFFIC_SOURCES[key].kind, id })),
      );
      return [...saved, ...added];
    },

    /** The healthy targets of each of the workload's load balancers. */
    async healthyTargets(group: Group, plan: Plan) {
      // A cluster registers only the nodes that run a service's tasks.
      const lists = plan.cluster ? [group] : [group, plan, await tagging.balancersOf(plan.name)];
      const balancers = TRAFFIC_KEYS.filter((key) => TRAFFIC_SOURCES[key].isDiscovered);
      const healthyIn = async (key: TrafficKey, id: string) => (await (await calls[key]()).healthy?.(id)) ?? [];
      return Promise.all(balancers.flatMap((key) => idsOf(key, ...lists).map((id) => healthyIn(key, id))));
    },

    async register({ kind, id, entries }: SavedRegistration, instance: Ec2Instance, port?: number) {
      const key = TRAFFIC_KEYS.find((key) => TRAFFIC_SOURCES[key].kind === kind);
      return key && (await calls[key]()).join(id, instance, entries, port);
    },
  };
}
