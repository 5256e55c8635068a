import { readAlone, sharedReads } from '../batching/shared-reads';
import type { Plan } from '../core/plan';
import type { DrainRecord } from '../core/record';
import { absenceCountsAt, workUntil } from '../core/schedule';
import type { FoundRegistration } from '../traffic';
import { askForReplacement } from '../workflow/ask-for-replacement';
import { alive, type Job } from '../workflow/job';
import { DONE, STUCK } from '../workflow/answer';
import type { Stage } from '../workflow/stage';
import { cordon } from './cordon';

/** Closes every known traffic path, and fixes the time after which no more traffic can arrive. */
export const deregisterTargets: Stage<DrainRecord> = {
  name: 'DeregisterTargets',
  summary: 'Take the instance out of its load balancers',
  waitState: 'WaitToDeregister',
  isBatched: true,
  isDue: (record, now) => !record.outcome && record.settleUntil === undefined && now < workUntil(record),

  async run(job) {
    const { plan, mode, fate, deregistration: earlier } = job.record;
    job.log('Deregistration started');
    const [instance] = await Promise.all([job.describeInstance(), askForReplacement(job)]);
    // A failure here is EmptyNode's to retry, and must not keep the load balancers open.
    if (plan.cluster && mode !== 'watch') await job.attempt(cordon(job, instance));
    // A node's other addresses are those of its pods and tasks, which their scheduler deregisters in its own time.
    const addresses = plan.cluster ? instance.addresses.slice(0, 1) : instance.addresses;
    const { traffic, batches, combiner } = job.context;
    const { hookState, lastHeartbeatAt } = job.record;
    // An instance whose hook has not fired is in service, so Auto Scaling can still register it somewhere.
    const shared = hookState.is === 'open' ? sharedReads(batches, combiner, lastHeartbeatAt) : readAlone;
    const found = await traffic.findRegistrations(job.record, { ...instance, addresses }, job.attempt, shared);
    // Nothing would register a watched instance again, so it keeps its registrations.
    const leaving = found.registrations.filter(({ listed }) => !listed || mode !== 'watch');
    const listed = leaving.filter((registration) => registration.listed);
    const waits = await Promise.all(leaving.map((registration) => settleSecondsOf(job, registration, plan)));
    const unbalanced = found.registrations.length === 0 ? (plan.settleSeconds ?? 0) : 0;
    const settleSeconds = Math.max(earlier?.settleSeconds ?? 0, unbalanced, ...waits);
    const firstCheck = listed.every(({ id }) => earlier?.firstCheck?.listedBy.includes(id))
      ? earlier?.firstCheck
      : undefined;

    if (listed.length > 0) {
      await job.save((record) => ({
        deregistration: { settleSeconds, firstCheck },
        ...(fate === 'returns' && { registrations: withSaved(record, listed) }),
      }));
    }
    const done = await Promise.all(listed.map((each) => job.attempt(each.deregister().then(() => true))));

    const worked = found.complete && done.every(Boolean);
    const settleUntil = firstCheck?.settleUntil ?? Date.now() + settleSeconds * 1000;
    const secondCheckAt = found.hasAbsences && mode !== 'watch' ? absenceCountsAt(job.record) : 0;
    const isClosed = worked && job.startedAt >= secondCheckAt;
    const thisCheck = firstCheck ?? { listedBy: listed.map(({ id }) => id), settleUntil };
    await job.mark(isClosed ? 'ok' : 'waiting', {
      appVersion: job.record.appVersion ?? instance.tags.get(plan.versionTag),
      launchTemplateVersion: instance.tags.get('aws:ec2launchtemplate:version') ?? job.record.launchTemplateVersion,
      ...(worked && { deregistration: { settleSeconds, firstCheck: isClosed ? undefined : thisCheck } }),
      ...(isClosed && { settleUntil: Math.max(settleUntil, Date.now()) }),
    });
    if (isClosed) job.log('Deregistration ended', { deregistered: listed.length, settleSeconds });
    // Only now, since a dead instance must leave its load balancers too.
    alive(instance);
    if (!worked) return STUCK;
    return isClosed ? DONE : { is: 'postponed', until: secondCheckAt };
  },
};

/** What an earlier try saved is kept, since this one may no longer see it. */
function withSaved({ registrations }: DrainRecord, listed: FoundRegistration[]) {
  const added = listed.flatMap(({ saved }) => (saved && !registrations.some(({ id }) => id === saved.id) ? saved : []));
  return [...registrations, ...added];
}

/** Auto Scaling waits out the deregistration delay of an attached balancer before the hook, and that time counts. */
async function settleSecondsOf(job: Job, registration: FoundRegistration, plan: Plan): Promise<number> {
  const full = plan.settleSeconds ?? registration.settleSeconds;
  if (registration.listed || !registration.delaySeconds) return full;
  return full - ((await job.attempt(registration.delaySeconds())) ?? 0);
}
