import type { Registration } from '../aws/balancer';
import type { Ec2Instance } from '../aws/instances';
import type { Context } from './context';
import type { Drain } from './drain';

export interface Found {
  readonly registrations: readonly (Registration & { readonly id: string })[];
  /** One source that fails keeps traffic from counting as closed, but does not keep the others open. */
  readonly complete: boolean;
  /** A path that could have listed the instance did not, and nothing else says that it has left there. */
  readonly hasAbsences: boolean;
}

/** Asks every load balancer and Cloud Map service of the workload how it stands towards the instance. */
export async function findRegistrations(context: Context, drain: Drain, instance: Ec2Instance): Promise<Found> {
  const { group: groupName, plan, hookAhead } = drain.record;
  const [group, tagged] = await Promise.all([
    drain.attempt(context.groups.named(groupName)),
    drain.attempt(context.tagging.balancersOf(plan.name)),
  ]);
  const ask = async (id: string, attached: boolean, call: Promise<Registration | undefined>) => {
    const registration = await call;
    // By the time of the hook, Auto Scaling has deregistered the instance from all that is attached.
    const absent = !registration?.listed && (!attached || !!hookAhead);
    return { absent, registrations: registration ? [{ ...registration, id }] : [] };
  };
  const askAll = (kind: 'targetGroups' | 'classicLoadBalancers', api: Context['targetGroups' | 'classic']) =>
    [...new Set([group, tagged, plan].flatMap((source) => source?.[kind] ?? []))].map((id) => {
      const attached = group?.[kind].includes(id) ?? false;
      return ask(id, attached, api.registration(id, instance, attached));
    });
  const inCloudMap = async (id: string) => (await context.cloudMap()).registration(id, instance);
  const questions = [
    ...askAll('targetGroups', context.targetGroups),
    ...askAll('classicLoadBalancers', context.classic),
    ...plan.cloudMapServices.map((id) => ask(id, false, inCloudMap(id))),
  ];
  const answers = await Promise.all(questions.map((question) => drain.attempt(question)));
  return {
    registrations: answers.flatMap((answer) => answer?.registrations ?? []),
    complete: [group, tagged, ...answers].every((answer) => answer !== undefined),
    hasAbsences: answers.some((answer) => answer?.absent),
  };
}
