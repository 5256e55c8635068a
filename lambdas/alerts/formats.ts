/**
 * A story as SNS messages: one for each format, which a filter policy picks by the attribute `format`.
 * `MessageStructure` cannot do this, as Amazon Q and PagerDuty both subscribe by HTTPS, and SNS sends no attributes with it.
 */
import type { PublishInput } from '@aws-sdk/client-sns';
import type { Story } from './story';

const MOST_SUBJECT_CHARACTERS = 99;
const MOST_STEP_CHARACTERS = 350;

const runbookOf = (story: Story, quote: (text: string) => string) => `${quote(story.runbook)} in the asg-drain package`;

/** `quote` sets off the text that others wrote, and a path that a chat might take for a link. */
const factsOf = (story: Story, quote: (text: string) => string) => [
  `Instance: ${story.instanceId}`,
  `Group: ${quote(story.group)}`,
  `Account: ${story.accountId} in ${story.region}`,
  `Time: ${story.time}`,
  `Cause: ${quote(story.cause)}`,
  ...(story.others ? [`Also ${story.others}`] : []),
  `Runbook: ${runbookOf(story, quote)}`,
];

/** A custom notification of Amazon Q Developer in chat applications. */
function forChat(story: Story) {
  const code = (text: string) => `\`${text}\``;
  const link = story.link ? [`<${story.link}|Open in the console>`] : [];
  return {
    version: '1.0',
    source: 'custom',
    content: {
      textType: 'client-markdown',
      title: `:warning: ${story.title}`,
      description: [story.meaning, ...factsOf(story, code), ...link].join('\n'),
      nextSteps: story.commands.map(code).filter(({ length }) => length <= MOST_STEP_CHARACTERS),
    },
    metadata: { summary: story.title, eventType: story.kind, relatedResources: [story.instanceId] },
  };
}

/** In the shape of a CloudWatch alarm. PagerDuty's integration for those joins messages that have one `AlarmName`. */
const forPagerDuty = (story: Story) => ({
  AlarmName: `${story.title} (asg-drain, ${story.accountId}, ${story.region})`,
  AlarmDescription: `${story.title} (${story.instanceId}). ${story.meaning}`,
  AWSAccountId: story.accountId,
  Region: story.region,
  NewStateValue: 'ALARM',
  NewStateReason: story.cause,
  StateChangeTime: story.time,
  Workload: story.workload,
  Group: story.group,
  Instance: story.instanceId,
  OtherInstances: story.others,
  Commands: story.commands,
  Runbook: runbookOf(story, String),
  Console: story.link,
});

const forEmail = (story: Story) =>
  [[story.title, story.meaning], factsOf(story, String), story.commands, story.link ? [story.link] : []]
    .map((lines) => lines.join('\n'))
    .join('\n\n')
    .trim();

export function messagesOf(story: Story, TopicArn: string): PublishInput[] {
  const text = (StringValue: string) => ({ DataType: 'String', StringValue });
  const message = (format: string, subject: string, Message: string) => ({
    TopicArn,
    Subject: subject.slice(0, MOST_SUBJECT_CHARACTERS),
    Message,
    MessageAttributes: { format: text(format), kind: text(story.kind), workload: text(story.workload) },
  });
  return [
    message('chat', story.title, JSON.stringify(forChat(story))),
    // PagerDuty drops a message whose subject does not begin with its `NewStateValue`.
    message('pagerduty', `ALARM: ${story.title}`, JSON.stringify(forPagerDuty(story))),
    message('email', story.title, forEmail(story)),
  ];
}
