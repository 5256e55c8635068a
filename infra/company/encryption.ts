import { Aws, Stack } from 'aws-cdk-lib';
import { CfnTable } from 'aws-cdk-lib/aws-dynamodb';
import { type CfnRole, PolicyDocument, PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { CfnLogGroup } from 'aws-cdk-lib/aws-logs';
import { CfnTopic } from 'aws-cdk-lib/aws-sns';
import { CfnQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { BundledFunction } from '../function';
import { arnOf } from '../permissions/allowance';
import { assertFitsInline } from '../permissions/size';
import type { Setting } from './setting';

/** DynamoDB and CloudWatch Logs use the key with their caller's permissions. */
const SERVICES = ['dynamodb', 'logs'];

function letUse({ role }: BundledFunction, key: Setting): CfnRole {
  const statement = new PolicyStatement({
    actions: ['kms:Decrypt', 'kms:DescribeKey', 'kms:GenerateDataKey'],
    resources: [key.value],
    conditions: { StringEquals: { 'kms:ViaService': SERVICES.map((name) => `${name}.${Aws.REGION}.amazonaws.com`) } },
  });
  const document = new PolicyDocument({ statements: [statement] });
  assertFitsInline(role, { document, node: role.node });
  const resource = role.node.defaultChild as CfnRole;
  resource.addPropertyOverride('Policies', key.choose([{ PolicyName: 'UseKey', PolicyDocument: document }]));
  return resource;
}

/** Puts every table, log group, queue and topic in the scope under the key, and lets the functions use it. */
export function encrypt(scope: Construct, key: Setting) {
  const parts = scope.node.findAll();
  const roles = parts.filter((part) => part instanceof BundledFunction).map((part) => letUse(part, key));
  for (const part of parts) {
    if (part instanceof CfnTable) {
      part.addPropertyOverride(
        'SSESpecification',
        key.choose({ SSEEnabled: true, SSEType: 'KMS', KMSMasterKeyId: key.value }),
      );
      // Drains that are open when the table gets the key must be able to read on.
      part.node.addDependency(...roles);
    }
    if (part instanceof CfnLogGroup) part.kmsKeyId = key.text();
    if (part instanceof CfnQueue) part.sqsManagedSseEnabled = key.choose(false, part.sqsManagedSseEnabled);
    if (part instanceof CfnQueue || part instanceof CfnTopic) part.kmsMasterKeyId = key.text();
  }
}

/** Services that use the key in their own name. An imported key's owner must add these, as docs/operate/deploy-cdk.md says. */
export function admitServices(scope: Construct, key: IKey) {
  const admit = (services: string[], actions: string[], conditions?: Record<string, unknown>) => {
    const principals = services.map((service) => new ServicePrincipal(`${service}.amazonaws.com`));
    key.addToResourcePolicy(new PolicyStatement({ principals, actions, resources: ['*'], conditions }));
  };
  admit(
    [`logs.${Stack.of(scope).region}`],
    ['kms:Encrypt', 'kms:Decrypt', 'kms:ReEncrypt*', 'kms:GenerateDataKey*', 'kms:Describe*'],
    { ArnLike: { 'kms:EncryptionContext:aws:logs:arn': arnOf(scope, 'logs', 'log-group:*') } },
  );
  admit(['cloudwatch', 'events'], ['kms:Decrypt', 'kms:GenerateDataKey*']);
}
