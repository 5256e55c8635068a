/** The exported template in the local cloud, and the company's settings by each route. */
import { App, Stack, TagManager } from 'aws-cdk-lib';
import { ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { parseWorkloads } from '../../config';
import { DrainCoordinator } from '../../infra';
import { exportTemplate } from '../../infra/export/cloudformation';
import { holds, PSEUDO_PARAMETERS, resolve } from '../../rehearsal/cloud/cloudformation/template';
import { ACCOUNT, arn, REGION } from '../../rehearsal/cloud/service';
import { synthesize } from '../../rehearsal/synthesize';
import { readPage } from '../docs/pages';
import { COMPANY, COMPANY_PARAMETERS } from '../support/company';
import { api, MINUTE, scenario, SECOND, sleep } from '../support/scenario';

const CONFIG = { workloads: { api }, allow: { breaker: true } };
const template: any = exportTemplate(CONFIG, 'AsgDrain').template;
const exported = (parameters = {}, tags = undefined) => ({
  template,
  workloads: parseWorkloads(CONFIG),
  options: { parameters: { CodeBucket: 'code-{region}', ...parameters }, tags },
});

/** Each resource's properties for these parameters, with references left as names and without the code's place. */
function propertiesOf({ Resources, Conditions, Parameters }: any, parameters = {}) {
  const values = { ...PSEUDO_PARAMETERS, CodeBucket: 'code', ...parameters };
  const lookup = (name, attribute) => values[name] ?? Parameters[name]?.Default ?? `${name}.${attribute}`;
  const present = Object.entries<any>(Resources).filter(
    ([, one]) => !one.Condition || holds(one.Condition, lookup, Conditions),
  );
  const unplaced = { Code: undefined, Release: undefined, Revision: undefined };
  return Object.fromEntries(
    present.map(([id, { Properties }]) => [id, { ...(resolve(Properties, lookup, Conditions) as any), ...unplaced }]),
  );
}
const WORKFLOW_ROLE = 'CoordinatorWorkflowStateMachineRoleFF9DB5B5';
const WORKFLOW_POLICY = 'CoordinatorWorkflowStateMachineRoleDefaultPolicy7B324084';

test('with empty parameters it is the stack of cdk deploy, but that the role of the workflow repeats its policy', () => {
  const expected = propertiesOf(synthesize(CONFIG));
  const { PolicyDocument } = expected[WORKFLOW_POLICY];
  expected[WORKFLOW_ROLE].Policies = [{ PolicyName: 'RunSteps', PolicyDocument }];
  expect(propertiesOf(template)).toEqual(expected);
  expect(JSON.stringify(template)).not.toMatch(/bootstrap|CDK::Metadata|aws:cdk|CloudFormation::Stack/i);
});

test("the parameters give what the file's keys give", () => {
  const { [WORKFLOW_POLICY]: repeated, ...properties } = propertiesOf(template, COMPANY_PARAMETERS);
  expect(properties).toEqual(propertiesOf(synthesize({ ...CONFIG, ...COMPANY })));
  expect(properties[WORKFLOW_ROLE].Policies[0].PolicyDocument).toEqual(repeated.PolicyDocument);
});

test.each([
  ['code', 'code'],
  ['code-{region}', `code-${REGION}`],
  ['{region}-code', `${REGION}-code`],
  ['acme-{region}-code', `acme-${REGION}-code`],
])('the CodeBucket %s is the bucket %s', (CodeBucket, S3Bucket) => {
  const lookup = (name) => ({ ...PSEUDO_PARAMETERS, CodeBucket, CodePrefix: 'v1/' })[name];
  expect(
    resolve(template.Resources.CoordinatorStepsFunctionE9A23A10.Properties.Code, lookup, template.Conditions),
  ).toEqual({
    S3Bucket,
    S3Key: expect.stringMatching(/^v1\/drain-[0-9a-f]{32}\.zip$/),
  });
});

test("with every setting it drains a team's workload, and the stack's tags reach the documents and follow a change", async () => {
  const release = exported(COMPANY_PARAMETERS, { team: 'platform', stage: 'test' });
  const { calls } = await scenario({ release }, async ({ cloud, fleet, deployment, add, decided }) => {
    const propertiesOfAll = (type) => deployment.stack.ofType(`AWS::${type}`).map(({ properties }) => properties);
    const each = (count, properties) => Array(count).fill(expect.objectContaining(properties));
    const { PermissionsBoundary, RolePath: Path, KmsKeyArn, AlarmTopicArn } = COMPANY_PARAMETERS;
    const name = expect.stringMatching(new RegExp(`^acme-drain-\\w{1,10}-[0-9a-f]{6}-${REGION}$`));
    expect(propertiesOfAll('IAM::Role')).toEqual(each(5, { PermissionsBoundary, Path, RoleName: name }));
    expect(new Set(propertiesOfAll('IAM::Role').map(({ RoleName }) => RoleName)).size).toBe(5);
    const managed = propertiesOfAll('IAM::ManagedPolicy');
    expect(managed).toEqual(each(Math.max(1, managed.length), { Path, ManagedPolicyName: name }));
    const SSESpecification = { SSEEnabled: true, SSEType: 'KMS', KMSMasterKeyId: KmsKeyArn };
    expect(propertiesOfAll('DynamoDB::Table')).toEqual(each(2, { SSESpecification }));
    expect(propertiesOfAll('Logs::LogGroup')).toEqual(each(3, { KmsKeyId: KmsKeyArn }));
    expect(propertiesOfAll('SQS::Queue')).toEqual(each(1, { KmsMasterKeyId: KmsKeyArn, SqsManagedSseEnabled: false }));
    expect(propertiesOfAll('SNS::Topic')).toEqual([]);
    const actions = propertiesOfAll('CloudWatch::Alarm').flatMap(({ AlarmActions }) => AlarmActions);
    expect(new Set(actions)).toEqual(new Set([AlarmTopicArn]));

    fleet.learn(parseWorkloads({ workloads: { orders: api } }));
    const Properties = { ServiceToken: arn('lambda', 'function:asg-drain-workloads'), Name: 'orders', Settings: api };
    await cloud.deploy({ Resources: { Workload: { Type: 'Custom::AsgDrainWorkload', Properties } } }, 'Team');
    const tagsOfDocuments = () => [...cloud.ssm.documents.values()].map(({ tags }) => tags);
    const ours = { 'asg-drain:coordinator': deployment.hook, 'asg-drain:workload': expect.any(String) };
    expect(tagsOfDocuments()).toEqual(Array(4).fill({ ...ours, team: 'platform', stage: 'test' }));

    await fleet.update(deployment, exported(COMPANY_PARAMETERS, { team: 'core', 'asg-drain:coordinator': 'other' }));
    const group = cloud.addGroup({ name: 'orders', tags: { 'asg-drain:workload': 'orders' } });
    await cloud.until(() => group.hooks.size > 0);
    expect(tagsOfDocuments()).toEqual(Array(4).fill({ ...ours, team: 'core' }));

    const instance = add({ group, workMs: MINUTE });
    cloud.scaleIn(instance);
    expect((await decided(instance)).record).toMatchObject({ outcome: 'drained', plan: { name: 'orders' } });
  });
  const decrypting = calls.filter(
    ({ stack, access }) => stack && access.some(({ action }) => action === 'kms:Decrypt'),
  );
  expect(new Set(decrypting.map(({ caller }) => caller)).size).toBe(3);
});

test('a deploy that replaces the roles ends only after the drains that began under the old ones', () =>
  scenario({ release: exported() }, async ({ cloud, fleet, deployment, add, records }) => {
    const instance = add({ workMs: 3 * MINUTE });
    cloud.scaleIn(instance);
    await sleep(20 * SECOND);
    await fleet.update(deployment, exported({ PermissionsBoundary: COMPANY.permissionsBoundaryArn }));
    expect(await records(instance)).toMatchObject([{ status: 'open' }]);
    await fleet.update(deployment, exported({ RolePath: '/platform/' }));
    expect(await records(instance)).toMatchObject([{ outcome: 'drained' }]);
    expect(deployment.stack.resources.get(WORKFLOW_ROLE).arn).toContain(`${ACCOUNT}:role/platform/`);
  }));

test("the construct takes the CDK's own objects, tags all that takes tags, and gives a key the manual's statements", () => {
  const app = new App({ builtinCloudFormationValidation: false });
  const stack = new Stack(app, 'Drain', { env: { account: '111122223333', region: 'eu-west-1' } });
  const encryptionKey = new Key(stack, 'Key');
  const permissionsBoundary = ManagedPolicy.fromManagedPolicyArn(stack, 'Boundary', COMPANY.permissionsBoundaryArn);
  const tags = { team: 'platform' };
  const coordinator = new DrainCoordinator(stack, 'Coordinator', {
    allow: { eks: ['shop'] },
    encryptionKey,
    permissionsBoundary,
    tags,
  });
  const resources = Object.values<any>(app.synth().getStackByName('Drain').template.Resources);
  const only = (type) => resources.find(({ Type }) => Type === `AWS::${type}`).Properties;

  expect(only('SNS::Topic').KmsMasterKeyId).toEqual(stack.resolve(encryptionKey.keyArn));
  expect(only('IAM::Role').PermissionsBoundary).toBe(COMPANY.permissionsBoundaryArn);
  expect(coordinator.table.encryptionKey).toBe(encryptionKey);
  const taggable = coordinator.node.findAll().flatMap((part) => TagManager.of(part) ?? []);
  expect(taggable.length).toBeGreaterThan(30);
  for (const manager of taggable) expect(manager.tagValues()).toMatchObject(tags);
  const [, ...statements] = resolve(only('KMS::Key').KeyPolicy.Statement, () => 'aws') as object[];
  expect(statements).toEqual(JSON.parse(readPage('docs/operate/deploy-cdk.md').samples('json')[0]));

  const both = { allow: {}, alarmTopic: new Topic(stack, 'Topic'), alarmTopicArn: COMPANY.alarmTopicArn };
  expect(() => new DrainCoordinator(stack, 'Both', both)).toThrow('alarmTopic and alarmTopicArn are both given');
});

test.each([
  [{ permissionsBoundaryArn: 'boundary' }, 'is not the ARN of a managed policy'],
  [{ rolePrefix: 'x'.repeat(25) }, 'Use 1 to 24 letters'],
  [{ rolePath: '/platform' }, 'Start and end it with /'],
  [{ kmsKeyArn: arn('kms', 'alias/drain') }, 'cannot name a key by its alias'],
  [{ alarmTopicArn: arn('sns', 'on-call.fifo') }, 'cannot go to a FIFO topic'],
  [{ tags: { 'asg-drain:workload': 'api' } }, 'has a reserved key'],
  [{ tags: { centre: 42 } }, 'Put the value in quotes'],
  [{ tags: { owner: 'R&D' } }, 'whose value AWS refuses'],
])('%j is refused', (setting, message) => {
  expect(() => parseWorkloads({ ...CONFIG, ...setting })).toThrow(message);
});
