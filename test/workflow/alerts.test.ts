/** A workload's own alerts: their formats, and their way from a drain to its topic. */
import { readFileSync } from 'node:fs';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { App, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { z } from 'zod';
import { connect } from '../../cli/account';
import { alertTopic as doctorsCheck } from '../../cli/doctor/checks/alerts';
import { parseWorkloads } from '../../config';
import { DrainWorkload } from '../../infra';
import { messagesOf } from '../../lambdas/alerts/formats';
import { inert, storyOf } from '../../lambdas/alerts/story';
import { LocalCloud } from '../../rehearsal/cloud';
import { ACCOUNT, arn, REGION } from '../../rehearsal/cloud/service';
import { readPage } from '../docs/pages';
import { evaluate } from '../support/iam';
import { api, HOUR, MINUTE, scenario, SECOND, sleep } from '../support/scenario';

const TOPIC = arn('sns', 'orders');
const origin = { partition: 'aws', region: REGION, accountId: ACCOUNT, hook: 'asg-drain-AsgDrain-Coordinator' };
const sample = {
  id: '',
  kind: 'retained',
  workload: 'orders',
  group: 'orders-blue',
  instanceId: 'i-0123456789abcdef0',
  cause: 'ended as failed in Checkpoint: exited with 1',
  execution: arn('states', 'execution:Workflow:5f1c9e0a'),
  at: Date.UTC(2026, 0, 15, 3, 4, 5),
};

function formatsOf(alerts, from = origin) {
  const messages = messagesOf(storyOf(alerts, from), TOPIC);
  const [chat, pager] = messages.slice(0, 2).map(({ Message }) => JSON.parse(Message));
  return { messages, chat, pager, email: messages[2].Message };
}

const customNotification = z.strictObject({
  version: z.literal('1.0'),
  source: z.literal('custom'),
  content: z.strictObject({
    textType: z.literal('client-markdown'),
    title: z.string().max(250),
    description: z.string().min(1).max(8000),
    nextSteps: z.array(z.string().max(350)).min(1),
  }),
  metadata: z.strictObject({ summary: z.string(), eventType: z.string(), relatedResources: z.array(z.string()) }),
});
/** The limits are those of a PagerDuty event's `dedup_key` and `summary`. */
const cloudWatchAlarm = z.object({
  AlarmName: z.string().max(255),
  AlarmDescription: z.string().max(1024),
  NewStateValue: z.literal('ALARM'),
});

async function publish(messages) {
  const cloud = new LocalCloud();
  const topic = cloud.sns.addTopic('orders');
  const client = new SNSClient(cloud.clientConfig());
  try {
    for (const message of messages) await client.send(new PublishCommand(message));
  } finally {
    cloud.close();
  }
  return topic.messages;
}

describe('a message', () => {
  const page = readPage('docs/operate/alerts.md');
  const kinds = page.tables.find((table) => table.startsWith('| `kind`')).match(/(?<=\n\| \[`)[\w-]+/g);

  test('is what the manual shows', () => {
    const { chat, pager, email } = formatsOf([sample, { ...sample, instanceId: 'i-0fedcba9876543210' }]);
    expect(page.samples('json').map((text) => JSON.parse(text))).toEqual([chat, pager]);
    expect(page.samples('text')).toEqual([email]);
    expect(kinds).toHaveLength(12);
  });

  test.each(kinds)('of the kind %s leads to its own section of the manual', (kind) => {
    const { messages } = formatsOf([{ ...sample, kind }]);
    for (const { Message } of messages) expect(/docs\/operate\/alerts\.md#([\w-]+)/.exec(Message)[1]).toBe(kind);
    expect(page.anchors).toContain(kind);
  });

  test.each(kinds)('of the kind %s fits each format, with the longest names and 1,000 instances', async (kind) => {
    const long = { kind, workload: 'w'.repeat(64), group: 'g'.repeat(255), cause: '😀'.repeat(9000) };
    const undo = [`aws autoscaling start-instance-refresh --auto-scaling-group-name '${long.group}'`];
    const alerts = Array.from({ length: 1000 }, (_, n) => ({ ...sample, ...long, undo, instanceId: `i-${1e8 + n}` }));
    const { messages, chat, pager } = formatsOf(alerts, { ...origin, hook: 'h'.repeat(74) });
    customNotification.parse(chat);
    cloudWatchAlarm.parse(pager);
    expect(pager.OtherInstances).toMatch(/^999 more: (i-\d+, ){5}…$/);
    expect(pager.Commands.filter((command) => !command.includes(`--region ${REGION}`))).toEqual([]);
    expect(
      (await publish(messages)).map(({ subject, attributes }) => [attributes.format, subject.slice(0, 8)]),
    ).toEqual([
      ['chat', 'wwwwwwww'],
      ['pagerduty', 'ALARM: w'],
      ['email', 'wwwwwwww'],
    ]);
  });

  test.each([
    ['<!channel> @here', '‹!channel› ＠here'],
    ['<https://evil.example|Mend it>', '‹https꞉//evil․example|Mend it›'],
    ['see evil.example', 'see evil․example'],
    ['` *bold* ```', "' *bold* '''"],
    ['one\r\n\u2028two\u202e\u001b[2J\ud83d', 'one two [2J'],
    ['10.0.0.1:80 took 1.5 s. Then', '10.0.0.1:80 took 1.5 s. Then'],
    [' ', 'unknown'],
    ['x'.repeat(501), `${'x'.repeat(499)}…`],
  ])('keeps %j as text', (text, shown) => {
    expect(inert(text)).toBe(shown);
    const { chat, pager, email } = formatsOf([{ ...sample, cause: text, group: text }]);
    expect(chat.content.description.split('\n')).toEqual(
      expect.arrayContaining([`Group: \`${shown}\``, `Cause: \`${shown}\``]),
    );
    expect([pager.Group, pager.NewStateReason]).toEqual([shown, shown]);
    expect(email).toContain(`\nCause: ${shown}\n`);
  });

  test('leaves out a command that would be markup, and a link where there is no console', () => {
    const alert = { ...sample, kind: 'breaker', undo: ["aws autoscaling resume-processes '`<!here>'"] };
    const { chat, email } = formatsOf([alert], { ...origin, partition: 'aws-iso' });
    expect(JSON.stringify([chat, email])).not.toMatch(/here|https|undefined/);
  });
});

test.each([
  [{ Subject: 's'.repeat(100) }, /Subject/],
  [{ Subject: 'a\nb' }, /Subject/],
  [{ Message: 'é'.repeat(131_073) }, /too long/],
  [{ Message: '{"email": "a"}', MessageStructure: 'json' }, /No default/],
  [{ MessageAttributes: { 'AWS.x': { DataType: 'String', StringValue: 'a' } } }, /attribute/],
  [{ TopicArn: arn('sns', 'other') }, /does not exist/],
])('the local SNS refuses bad message %#', (change, error) =>
  expect(publish([{ TopicArn: TOPIC, Message: 'a', ...change }])).rejects.toThrow(error),
);

test.each([
  ['orders', /not the ARN of an SNS topic/],
  [arn('sns', '*'), /not the ARN of an SNS topic/],
  [`${TOPIC}.fifo`, /FIFO/],
])('alertTopic: %s is refused', (alertTopic, error) => {
  expect(() => parseWorkloads({ workloads: { api: { ...api, alertTopic } } })).toThrow(error);
});

test("a team's construct tags its topic, and warns of one that it cannot tag", () => {
  const app = new App({ builtinCloudFormationValidation: false });
  const stack = new Stack(app, 'Team');
  new DrainWorkload(stack, 'own', { ...api, alertTopic: new Topic(stack, 'Topic') });
  new DrainWorkload(stack, 'imported', { ...api, alertTopic: Topic.fromTopicArn(stack, 'Imported', TOPIC) });
  const { template, messages } = app.synth().getStackByName('Team');
  const [[id, topic], [, own], [, imported]] = Object.entries<any>(template.Resources);
  expect(topic.Properties.Tags).toEqual([{ Key: 'asg-drain:alerts', Value: 'true' }]);
  expect(own.Properties.Settings['Fn::Join'][1]).toContainEqual({ Ref: id });
  expect(JSON.parse(imported.Properties.Settings).alertTopic).toBe(TOPIC);
  expect(messages.map(({ id }) => id)).toEqual(['/Team/imported']);
});

test('only the reconciler has the SNS client, in a file that it loads later', () => {
  const hasClient = (file) => readFileSync(`dist/bundles/${file}.js`, 'utf8').includes('AmazonSimpleNotification');
  expect(['drain/index', 'reconciler/index', 'reconciler/alerts'].filter(hasClient)).toEqual(['reconciler/alerts']);
});

const workload = { deadline: '1m', alertTopic: TOPIC };
const pagesOf = (topic, kind = undefined) =>
  topic.messages
    .filter(({ attributes }) => attributes.format === 'pagerduty' && (kind ?? attributes.kind) === attributes.kind)
    .map(({ at, bodies, attributes }) => ({ at, kind: attributes.kind, ...JSON.parse(bodies.default) }));
const examine = async (cloud, plan) => {
  const account = await connect({}, cloud.clientConfig());
  return ((await doctorsCheck.run({ account, plan } as any)) as any[]).map(({ cause }) => cause).join('\n');
};

test('a clean drain stores nothing, and drains that fail together share a message', () =>
  scenario({ workload }, async ({ cloud, add, decided, quiet, deployment }) => {
    const topic = cloud.sns.addTopic('orders', { keyId: 'key' });
    const clean = add();
    cloud.scaleIn(clean);
    await decided(clean);
    expect(cloud.calls.filter(({ input }) => /^alert /.test((input.Key ?? input.Item)?.pk?.S))).toEqual([]);

    const busy = [1, 2, 3].map(() => add({ workMs: HOUR }));
    busy.forEach((instance) => cloud.scaleIn(instance));
    await decided(busy[0]);
    await quiet();
    await sleep(MINUTE);
    expect(
      pagesOf(topic)
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(['near-deadline', 'unclean']);
    const [first] = pagesOf(topic, 'unclean');
    expect(first).toMatchObject({
      Workload: 'api',
      Group: 'api',
      NewStateReason: expect.stringMatching(/^ended as deadline in WaitForIdle/),
      OtherInstances: expect.stringMatching(/^2 more/),
      Commands: [`asg-drain diagnose ${first.Instance} --region ${REGION} --stack ${deployment.hook}`],
    });

    const late = add({ workMs: HOUR });
    cloud.scaleIn(late);
    await sleep(7 * MINUTE);
    const [, second, ...more] = pagesOf(topic, 'unclean');
    expect([second.Instance, second.AlarmName, more]).toEqual([late.id, first.AlarmName, []]);
    expect(second.at - first.at).toBeGreaterThan(4.9 * MINUTE);
  }));

test('each kind of trouble is told once', () => {
  const workloads = {
    api: { ...api, ...workload, breaker: { after: 1, pauseScaleIn: true } },
    kept: { ...api, ...workload, defaultResult: 'retain' },
    store: { ...api, ...workload, volume: { mount: '/data' } },
    slow: { ...api, ...workload, launch: { deadline: '1m' } },
  };
  return scenario({ workloads }, async ({ cloud, fleet, add }) => {
    const topic = cloud.sns.addTopic('orders');
    const [kept, store, slow] = ['kept', 'store', 'slow'].map((name) =>
      cloud.addGroup({
        name,
        tags: { 'asg-drain:workload': name },
        ...(name !== 'kept' && { launch: fleet.launcher(), agentMs: name === 'slow' ? HOUR : 0 }),
      }),
    );
    await sleep(61 * SECOND);
    const [blocked, failing] = [store, slow].map((group) => cloud.scaleOut(group));
    const [retained, held, dying, stuck] = [1, 2, 3, 4].map(() => add({ group: kept, workMs: HOUR }));
    const cut = add({ workMs: HOUR });
    [cut, retained, dying].forEach((instance) => cloud.scaleIn(instance));
    cloud.after(SECOND, () => cloud.ec2.kill(dying));
    await sleep(70 * SECOND);
    cloud.faults.call = ({ action, input }) =>
      action === 'UpdateAutoScalingGroup' || (action === 'CompleteLifecycleAction' && input.InstanceId === stuck.id)
        ? { error: 'denied' }
        : undefined;
    kept.onAbandon = 'terminate';
    stuck.app.workFor(0);
    [held, stuck].forEach((instance) => cloud.scaleIn(instance));
    await sleep(5 * SECOND);

    const bare = add({ group: slow });
    slow.hooks.clear();
    cloud.scaleIn(bare);
    await sleep(7 * MINUTE);

    // The group goes on launching instances that fail.
    const [, ...relaunches] = pagesOf(topic, 'launch-failed').map(({ Instance }) => Instance);
    expect(relaunches).not.toContain(failing.id);
    const told = pagesOf(topic).filter(
      ({ kind, Instance }) => kind !== 'near-deadline' && !relaunches.includes(Instance),
    );
    expect(told.map(({ kind, Instance }) => [kind, Instance]).sort()).toEqual([
      ['breaker', cut.id],
      ['denied', stuck.id],
      ['held', held.id],
      ['launch-blocked', blocked.id],
      ['launch-failed', failing.id],
      ['lost', dying.id],
      ['retained', retained.id],
      ['stuck', stuck.id],
      ['unclean', cut.id],
      ['undrained', bare.id],
    ]);
    expect(JSON.stringify(pagesOf(topic, 'breaker')[0])).toMatch(/Terraform.*suspended_processes/);
    expect(pagesOf(topic, 'breaker')[0].Commands[1]).toMatch(
      /^aws autoscaling resume-processes .* --region us-east-1$/,
    );
  });
});

test('a topic that refuses raises an alarm and shows in doctor, and gets its alert once it is mended', async () => {
  const { policies, calls } = await scenario({ workload }, async ({ cloud, add, decided, deployment }) => {
    const plan = { name: 'api', alertTopic: TOPIC };
    expect(await examine(cloud, plan)).toMatch(/does not exist/);
    const topic = cloud.sns.addTopic('orders', { keyId: 'key' });
    expect(await examine(cloud, plan)).toMatch(/^.*no confirmed subscription.*\n.*encrypted with key.*$/);
    Object.assign(topic, { subscriptions: 1, keyId: undefined });
    expect(await examine(cloud, { ...plan, name: 'teams' })).toMatch(/lacks the tag asg-drain:alerts/);
    topic.tags = { 'asg-drain:alerts': 'true' };
    expect(await examine(cloud, { ...plan, name: 'teams' })).toBe('');
    expect(await examine(cloud, { ...plan, alertTopic: TOPIC.replace(REGION, 'eu-west-1') })).toMatch(/another Region/);

    cloud.faults.call = ({ action }) => (action === 'Publish' ? { error: 'denied' } : undefined);
    const instance = add({ workMs: HOUR });
    cloud.scaleIn(instance);
    expect((await decided(instance)).tookMs).toBeLessThan(MINUTE);
    await sleep(9 * MINUTE);
    expect(deployment.alarms().map(({ name }) => name)).toEqual(
      expect.arrayContaining(['ReconcileFailures', 'MissingPermissions']),
    );
    expect(await examine(cloud, plan)).toMatch(/^An alert has waited/);

    cloud.faults.call = undefined;
    await sleep(MINUTE);
    expect(pagesOf(topic, 'unclean').map(({ Instance }) => Instance)).toEqual([instance.id]);
    expect(await examine(cloud, plan)).toBe('');
  });

  const publishers = [...new Set(calls.filter(({ action }) => action === 'Publish').map(({ caller }) => caller))];
  expect(publishers).toEqual([expect.stringContaining('Reconciler')]);
  const verdict = (action, resource, context = {}) => evaluate(policies[publishers[0]], { action, resource, context });
  const teams = arn('sns', 'teams');
  expect(await verdict('sns:Publish', teams, { 'aws:ResourceTag/asg-drain:alerts': 'true' })).toBe('Allowed');
  expect(await verdict('sns:Publish', teams)).toBe('ImplicitlyDenied');
  expect(await verdict('kms:Decrypt', arn('kms', 'key/key'))).toBe('ImplicitlyDenied');
});

test('a drain ends as usual when its alerts cannot be stored', () =>
  scenario({ workload }, async ({ cloud, add, decided, logs }) => {
    cloud.faults.call = ({ input }) => (/^alert /.test(input.Key?.pk?.S) ? { error: 'denied' } : undefined);
    const instance = add({ workMs: HOUR });
    cloud.scaleIn(instance);
    const { record, tookMs } = await decided(instance);
    expect([record.outcome, record.problems, tookMs < MINUTE]).toEqual(['deadline', [], true]);
    expect(logs()).toContainEqual(
      expect.objectContaining({ message: 'An alert could not be stored', kind: 'unclean' }),
    );
  }));
