/** What a company requires of every stack. All routes of deploying end here. */
import { CfnResource, Tags } from 'aws-cdk-lib';
import type { IManagedPolicy, IRole } from 'aws-cdk-lib/aws-iam';
import { type IKey, Key } from 'aws-cdk-lib/aws-kms';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { admitServices, encrypt } from './encryption';
import { applyRoleRules, keepPermissionsInRole, type RoleRules } from './roles';
import { Setting } from './setting';

export interface CompanyProps {
  /**
   * The permissions boundary of every role.
   * @default - none
   */
  readonly permissionsBoundary?: IManagedPolicy;

  /** The ARN of the permissions boundary. Give this or `permissionsBoundary`, not both. */
  readonly permissionsBoundaryArn?: string;

  /**
   * A prefix for the name of every role and managed policy. Changing it replaces them.
   * @default - CloudFormation generates the names
   */
  readonly rolePrefix?: string;

  /**
   * The IAM path of every role and managed policy. Changing it replaces them.
   * @default /
   */
  readonly rolePath?: string;

  /**
   * The KMS key that encrypts the coordinator's DynamoDB tables, logs, dead-letter queue and alarm topic. If the key is
   * imported, add the statements in docs/operate/deploy-cdk.md to its policy.
   * @default - AWS's own keys, and none for the topic
   */
  readonly encryptionKey?: IKey;

  /** The ARN of the KMS key. Give this or `encryptionKey`, not both. */
  readonly kmsKeyArn?: string;

  /**
   * The SNS topic to which the coordinator's alarms go.
   * @default - a new topic, without subscribers
   */
  readonly alarmTopic?: ITopic;

  /** The ARN of the SNS topic for alarms. Give this or `alarmTopic`, not both. */
  readonly alarmTopicArn?: string;

  /**
   * Tags for every resource that takes them, and for the workloads' SSM documents. `Tags.of` and stack tags work too.
   * @default - none
   */
  readonly tags?: Readonly<Record<string, string>>;
}

const ALTERNATIVES = [
  ['permissionsBoundary', 'permissionsBoundaryArn'],
  ['encryptionKey', 'kmsKeyArn'],
  ['alarmTopic', 'alarmTopicArn'],
] as const;

export class CompanyRules {
  /** The key, unless it may be unset at deploy. */
  readonly key?: IKey;
  private readonly keyArn?: Setting;
  private readonly roles: RoleRules;

  constructor(
    private readonly scope: Construct,
    private readonly props: CompanyProps,
  ) {
    for (const [one, other] of ALTERNATIVES)
      if (props[one] && props[other]) throw new Error(`${one} and ${other} are both given. Keep one.`);
    this.roles = {
      boundary: Setting.of(scope, props.permissionsBoundary?.managedPolicyArn ?? props.permissionsBoundaryArn),
      prefix: Setting.of(scope, props.rolePrefix),
      path: Setting.of(scope, props.rolePath),
    };
    this.keyArn = Setting.of(scope, props.encryptionKey?.keyArn ?? props.kmsKeyArn);
    if (this.keyArn && !this.keyArn.isUnset)
      this.key = props.encryptionKey ?? Key.fromKeyArn(scope, 'Key', this.keyArn.value);
  }

  /** For the custom resource, which waits for open drains when either changes. */
  get roleNaming() {
    return { RolePrefix: this.roles.prefix?.text(), RolePath: this.roles.path?.text() };
  }

  /** The company's topic, or the one that `create` makes wherever the company names none. */
  chooseTopic(create: () => ITopic): ITopic {
    const arn = Setting.of(this.scope, this.props.alarmTopicArn);
    if (!arn) return this.props.alarmTopic ?? create();
    const own = arn.isUnset && create();
    for (const part of own?.node.findAll() ?? [])
      if (CfnResource.isCfnResource(part)) part.cfnOptions.condition = arn.isUnset;
    return Topic.fromTopicArn(this.scope, 'AlarmTopic', arn.text(arn.value, own?.topicArn));
  }

  /** Call it once every resource exists. */
  apply(hook: string, workflowRole: IRole) {
    const { scope } = this;
    applyRoleRules(scope, hook, this.roles);
    keepPermissionsInRole(workflowRole, this.roles);
    if (this.keyArn) encrypt(scope, this.keyArn);
    if (this.key) admitServices(scope, this.key);
    for (const [key, value] of Object.entries(this.props.tags ?? {})) Tags.of(scope).add(key, value);
  }
}
