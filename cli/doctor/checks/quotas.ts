/** The account's limits, against a whole group that leaves at once. */
import { spellDuration } from '../../../lambdas/core/duration';
import { MAX_HEARTBEAT_TIMEOUT_SECONDS } from '../../../config/heartbeats';
import type { Group } from '../../../lambdas/aws/groups';
import { advice, type Check, finding, notChecked } from '../../troubleshooting/check';
import type { Site } from '../site';

/** An assumption: AWS publishes no figure. The whole account shares it. */
const CALLS_PER_SECOND = 10;

/** A drain sends two heartbeats in each timeout. Twice that leaves half of the calls for completions. */
const ADVISED_CALLS_PER_INSTANCE = 4;

/** Lambda lets no reservation take an account below this, so only a reduced quota does. */
const LEAST_CONCURRENCY = 100;
const DEFAULT_CONCURRENCY = 1000;

/** With weights, `maxSize` is in units. */
function mostInstances({ members, maxSize }: Group): number {
  const lightest = members.reduce((least, { weight }) => Math.min(least, weight), members[0]?.weight ?? 1);
  return Math.ceil(maxSize / lightest);
}

export const groupSize: Check<Site> = {
  name: 'group-size',
  run({ group, plan: { heartbeatTimeoutSeconds } }) {
    const fits = heartbeatTimeoutSeconds * CALLS_PER_SECOND;
    const now = group.members.length;
    const most = Math.max(now, mostInstances(group));
    if (most <= fits) return [];
    const limit =
      `At an assumed ${CALLS_PER_SECOND} Auto Scaling calls a second, only ${fits} instances can be released within the ` +
      `hook's timeout of ${spellDuration(heartbeatTimeoutSeconds)}. If more leave at once, hooks expire.`;
    const enoughSeconds = Math.ceil((most * ADVISED_CALLS_PER_INSTANCE) / CALLS_PER_SECOND / 60) * 60;
    const remedy =
      enoughSeconds <= MAX_HEARTBEAT_TIMEOUT_SECONDS
        ? `Set heartbeatTimeout: ${spellDuration(enoughSeconds)}, or scale in by smaller steps.`
        : `Set heartbeatTimeout: ${spellDuration(MAX_HEARTBEAT_TIMEOUT_SECONDS)}, and scale in by smaller steps.`;
    return now > fits
      ? finding(`The group has ${now} instances. ${limit}`, remedy)
      : advice(`The group can grow to ${most} instances. ${limit}`, remedy);
  },
};

export const lambdaConcurrency: Check<Site> = {
  name: 'lambda-concurrency',
  async run({ group, lambdaLimits }) {
    const available = (await lambdaLimits())?.UnreservedConcurrentExecutions;
    if (available === undefined) return notChecked("Lambda did not report the account's concurrency.");
    const wanted = Math.max(LEAST_CONCURRENCY, Math.min(group.members.length, DEFAULT_CONCURRENCY));
    if (available >= wanted) return [];
    return advice(
      `The account's unreserved Lambda concurrency is ${available}, which the coordinator shares with other functions. ` +
        'When that is used up, drains and their heartbeats are delayed.',
      `Have at least ${wanted} unreserved: raise Lambda's "Concurrent executions" in Service Quotas.`,
    );
  },
};
