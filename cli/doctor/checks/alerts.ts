import { GetTopicAttributesCommand, ListTagsForResourceCommand, SNSClient } from '@aws-sdk/client-sns';
import { QUIET_MS, waitingAlerts } from '../../../lambdas/alerts/outbox';
import { lazyClient, tagsOf } from '../../../lambdas/aws/client';
import { tolerate } from '../../../lambdas/aws/errors';
import { ALERTS_TAG, COORDINATOR_OWNER } from '../../../lambdas/core/names';
import { awsCommand } from '../../account/command-line';
import { type Check, type Finding, finding, notChecked } from '../../troubleshooting/check';
import type { Site } from '../site';

/** The quiet time, and a few sweeps. */
const LONGEST_WAIT_MS = QUIET_MS + 3 * 60_000;

async function judgeTopic({ account, plan }: Site, topic: string): Promise<Finding[]> {
  const [, , , region, accountId] = topic.split(':');
  if (region !== account.region)
    return [finding(`The alert topic ${topic} is in another Region.`, `Name a topic in ${account.region}.`)];
  const isTeams = (await account.registry.workload(plan.name.toLowerCase()))?.owner !== COORDINATOR_OWNER;
  if (accountId !== account.accountId) {
    const cause = `The alert topic ${topic} is in another account.`;
    return isTeams
      ? [finding(cause, `Name a topic in ${account.accountId}.`)]
      : [notChecked(cause, "Its policy must let the reconciler's role publish.")];
  }

  const sns = lazyClient(SNSClient, 'sns', account.config);
  const found = await sns.send(new GetTopicAttributesCommand({ TopicArn: topic })).catch(tolerate('NotFoundException'));
  if (!found) return [finding(`The alert topic ${topic} does not exist.`, 'Create it, or correct alertTopic.')];
  const { SubscriptionsConfirmed, KmsMasterKeyId: key } = found.Attributes ?? {};
  const { Tags } = await sns.send(new ListTagsForResourceCommand({ ResourceArn: topic }));

  const findings: Finding[] = [];
  if (isTeams && !tagsOf(Tags).has(ALERTS_TAG)) {
    const tag = ['--resource-arn', topic, '--tags', `Key=${ALERTS_TAG},Value=true`];
    const remedy = `Tag it where it is defined, or run: ${awsCommand(account.options, 'sns', 'tag-resource', ...tag)}`;
    findings.push(
      finding(`The coordinator is not allowed to publish to ${topic}, which lacks the tag ${ALERTS_TAG}.`, remedy),
    );
  }
  if (SubscriptionsConfirmed === '0')
    findings.push(
      finding(
        `The alert topic ${topic} has no confirmed subscription.`,
        'Subscribe to the topic: see docs/operate/alerts.md in the asg-drain package.',
      ),
    );
  if (key && !key.endsWith('alias/aws/sns')) {
    const remedy = "The key's policy must let the account's IAM policies, or the reconciler's role, use it.";
    findings.push(notChecked(`The alert topic is encrypted with ${key}, whose policy was not read.`, remedy));
  }
  return findings;
}

async function judgeOutbox({ account, plan }: Site): Promise<Finding[]> {
  const oldest = (await waitingAlerts(account.table)).find(({ workload }) => workload === plan.name);
  if (!oldest || Date.now() - oldest.at < LONGEST_WAIT_MS) return [];
  const cause = `An alert has waited to be sent since ${new Date(oldest.at).toISOString()}.`;
  return [finding(cause, 'The reconciler\'s log has the reason, under "Reconciling failed".')];
}

export const alertTopic: Check<Site> = {
  name: 'alert-topic',
  appliesTo: ({ plan }) => plan.alertTopic !== undefined,
  run: async (site) => [...(await judgeTopic(site, site.plan.alertTopic!)), ...(await judgeOutbox(site))],
};
