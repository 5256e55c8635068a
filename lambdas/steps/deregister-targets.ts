import type { Registration } from '../aws/balancer';
import type { Ec2Instance } from '../aws/instances';
import { resumeAt, type Cursor } from '../core/cursor';
import { DEAD_STATES } from '../core/lifecycle';
import { type DrainRecord, type Plan } from '../core/record';
import { gone } from '../core/verdict';
import type { Context, Task } from './context';
import type { Drain } from './drain';
import { cordon } from './empty-node';
import { askForReplacement } from './spot';

const STEP = 'DeregisterTargets';

/** Closes every known traffic path, and fixes the time after which no more traffic can arrive. */
export async function deregisterTargets(context: Context, drain: Drain, { input }: Task): Promise<Cursor> {
  if (resumeAt(drain.record, Date.now()) !== STEP) return drain.onward();
  const startedAt = Date.now();
  const { plan, mode } = drain.record;
  drain.log('Deregistration started');

  const [instance] = await Promise.all([
    context.instances.describe(drain.record.instanceId),
    askForReplacement(context, drain),
  ]);
  // A failure here is EmptyNode's to retry, and must not keep the load balancers open.
  if (plan.cluster && mode !== 'watch')
    await drain.attempt(cordon(context, drain, await context.cluster(plan.cluster), instance));
  // A node's other addresses are those of its pods and tasks, which their scheduler deregisters in its own time.
  const found = await findRegistrations(
    context,
    drain,
    plan.cluster ? { ...instance, addresses: instance.addresses.slice(0, 1) } : instance,
  );
  // Nothing would register a watched instance again, so it keeps its registrations.
  const registrations = mode === 'watch' ? found.registrations.filter(({ listed }) => !listed) : found.registrations;
  const waits = await Promise.all(registrations.map((registration) => settleSeconds(drain, registration, plan)));
  const unbalanced = found.registrations.length === 0 ? (plan.settleSeconds ?? 0) : 0;
  const settle = Math.max(drain.record.settleSeconds ?? 0, unbalanced, ...waits);

  const listed = registrations.filter((registration) => registration.listed);
  if (listed.length > 0)
    await drain.save((record) => ({
      settleSeconds: settle,
      ...(record.returns && { places: placesOf(record, listed) }),
    }));
  const done = await Promise.all(
    listed.map((registration) => drain.attempt(registration.deregister().then(() => true))),
  );

  const now = Date.now();
  const closed = found.complete && done.every(Boolean);
  const { appVersion, launchTemplateVersion } = drain.record;
  await drain.reach(closed ? 'ok' : 'waiting', startedAt, {
    appVersion: appVersion ?? instance.tags.get(plan.versionTag),
    launchTemplateVersion: instance.tags.get('aws:ec2launchtemplate:version') ?? launchTemplateVersion,
    ...(closed && { settleSeconds: settle, settleUntil: now + settle * 1000 }),
    ...(DEAD_STATES.includes(instance.state) && gone(STEP, `the instance is ${instance.state}`)),
  });
  if (closed) drain.log('Deregistration ended', { deregistered: listed.length, settleSeconds: settle });
  return drain.onward(closed ? 0 : input.Payload.failures + 1);
}

/** What an earlier try noted stands, since this one may no longer see it. */
function placesOf({ places = [] }: DrainRecord, listed: Registration[]) {
  return [
    ...places,
    ...listed.flatMap(({ place }) => (place && !places.some(({ id }) => id === place.id) ? place : [])),
  ];
}

/** One source that fails keeps traffic from counting as closed, but does not keep the others open. */
async function findRegistrations(context: Context, drain: Drain, instance: Ec2Instance) {
  const { group: groupName, plan } = drain.record;
  const [group, tagged] = await Promise.all([
    drain.attempt(context.groups.named(groupName)),
    drain.attempt(context.tagging.balancersOf(plan.name)),
  ]);
  const lookUp = (kind: 'targetGroups' | 'classicLoadBalancers', api: Context['targetGroups' | 'classic']) =>
    [...new Set([group, tagged, plan].flatMap((source) => source?.[kind] ?? []))].map((id) =>
      api.registration(id, instance, group?.[kind].includes(id) ?? false),
    );
  const lookUps = [
    ...lookUp('targetGroups', context.targetGroups),
    ...lookUp('classicLoadBalancers', context.classic),
    ...plan.cloudMapServices.map(async (id) => (await context.cloudMap()).registration(id, instance)),
  ];
  const answers = await Promise.all(lookUps.map((call) => drain.attempt(call.then((one) => (one ? [one] : [])))));
  return {
    registrations: answers.flatMap((answer) => answer ?? []),
    complete: [group, tagged, ...answers].every((answer) => answer !== undefined),
  };
}

/** Auto Scaling waits out the deregistration delay of an attached balancer before the hook, and that time counts. */
async function settleSeconds(drain: Drain, registration: Registration, plan: Plan): Promise<number> {
  const full = plan.settleSeconds ?? registration.settleSeconds;
  return registration.listed ? full : full - ((await drain.attempt(registration.delaySeconds())) ?? 0);
}
