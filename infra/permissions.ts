/** All that the two functions may do. docs/security.md explains each scope to users. */
import { Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Policy, PolicyStatement, type Conditions, type IRole } from 'aws-cdk-lib/aws-iam';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { COORDINATOR_TAG, RESTORE_POLICY_TAG, STATUS_INDEX, WORKLOAD_TAG } from '../lambdas/core/names';
import { EVENT_SOURCE } from '../lambdas/core/notices';
import type { Workload } from '../lambdas/core/workload';
import { acknowledgeWildcard } from './nag';

interface Allowance {
  readonly actions: string[];
  readonly on: string[];
  readonly when?: Conditions;
  /** Why a resource has a wildcard. */
  readonly because?: string;
}

interface Parts {
  readonly hook: string;
  readonly table: ITable;
  readonly stateMachine: StateMachine;
  readonly workloads: readonly Workload[];
}

const hasTag = (key: string): Conditions => ({ Null: { [key]: 'false' } });
const ownDocument = (hook: string): Conditions => ({ StringEquals: { [`ssm:resourceTag/${COORDINATOR_TAG}`]: hook } });
const unscopable = (...actions: string[]): Allowance => ({
  actions,
  on: ['*'],
  because: 'These actions take no resource.',
});

function arnsIn(scope: Construct, { stateMachine }: Parts) {
  const stack = Stack.of(scope);
  const arn = (service: string, resource: string) => stack.formatArn({ service, resource });
  return {
    groups: arn('autoscaling', 'autoScalingGroup:*:autoScalingGroupName/*'),
    instances: arn('ec2', 'instance/*'),
    documents: arn('ssm', 'document/*'),
    targetGroups: arn('elasticloadbalancing', 'targetgroup/*'),
    loadBalancers: arn('elasticloadbalancing', 'loadbalancer/*'),
    bus: arn('events', 'event-bus/default'),
    executions: arn('states', `execution:${stateMachine.stateMachineName}:*`),
  };
}

const UNTAGGED_TOO = 'A group that has lost its tag must still finish its drains and lose our hook.';
const OWN_EXECUTIONS = "Executions of this coordinator's workflow only.";
const OWN_DOCUMENTS = 'CloudFormation names the documents; the condition limits this to our own.';

export function grantSteps(scope: Construct, role: IRole, parts: Parts): Policy {
  const arns = arnsIn(scope, parts);
  return attach(scope, role, [
    { actions: ['dynamodb:GetItem', 'dynamodb:PutItem', 'dynamodb:Query'], on: [parts.table.tableArn] },
    unscopable(
      'autoscaling:DescribeAutoScalingGroups',
      'autoscaling:DescribeAutoScalingInstances',
      'ec2:DescribeInstanceStatus',
      'ec2:DescribeInstances',
      'elasticloadbalancing:DescribeInstanceHealth',
      'elasticloadbalancing:DescribeTargetGroupAttributes',
      'elasticloadbalancing:DescribeTargetGroups',
      'elasticloadbalancing:DescribeTargetHealth',
      'ssm:DescribeInstanceInformation',
      'ssm:ListCommandInvocations',
      'states:SendTaskSuccess',
      'tag:GetResources',
    ),
    {
      actions: ['autoscaling:CompleteLifecycleAction', 'autoscaling:RecordLifecycleActionHeartbeat'],
      on: [arns.groups],
      because: UNTAGGED_TOO,
    },
    {
      actions: ['elasticloadbalancing:DeregisterTargets'],
      on: [arns.targetGroups],
      because: 'Target groups that are attached to a group carry no tag of ours.',
    },
    {
      actions: ['elasticloadbalancing:DeregisterInstancesFromLoadBalancer'],
      on: [arns.loadBalancers],
      because: 'Classic load balancers that are attached to a group carry no tag of ours.',
    },
    { actions: ['ssm:SendCommand'], on: [arns.documents], when: ownDocument(parts.hook), because: OWN_DOCUMENTS },
    {
      actions: ['ssm:SendCommand'],
      on: [arns.instances],
      when: hasTag('ssm:resourceTag/aws:autoscaling:groupName'),
      because:
        'Instances that ran before their group was tagged lack our tag; the condition limits this to members of groups.',
    },
    { actions: ['states:DescribeExecution'], on: [arns.executions], because: OWN_EXECUTIONS },
    {
      actions: ['events:PutEvents'],
      on: [arns.bus],
      when: { 'ForAllValues:StringEquals': { 'events:source': [EVENT_SOURCE] } },
    },
    ...cloudMap(
      scope,
      parts.workloads.flatMap(({ cloudMapServices }) => cloudMapServices),
    ),
  ]);
}

function cloudMap(scope: Construct, services: string[]): Allowance[] {
  if (services.length === 0) return [];
  const arn = (resource: string) => Stack.of(scope).formatArn({ service: 'servicediscovery', resource });
  const route53 = (resource: string) =>
    Stack.of(scope).formatArn({ service: 'route53', region: '', account: '', resource });
  return [
    {
      actions: ['servicediscovery:DeregisterInstance', 'servicediscovery:GetService', 'servicediscovery:ListInstances'],
      on: [...new Set(services)].map((id) => arn(`service/${id}`)),
    },
    {
      actions: ['servicediscovery:GetOperation'],
      on: [arn('namespace/*'), arn('service/*')],
      because: "A service's namespace is not known at synth.",
    },
    {
      actions: ['route53:DeleteHealthCheck', 'route53:GetHealthCheck', 'route53:UpdateHealthCheck'],
      on: [route53('healthcheck/*')],
      because: "Cloud Map removes an entry's health check with its caller's permissions.",
    },
  ];
}

export function grantReconciler(scope: Construct, role: IRole, parts: Parts): Policy {
  const arns = arnsIn(scope, parts);
  const { tableArn } = parts.table;
  const tagged = { on: [arns.groups], because: 'Any group can be attached; the condition limits this to tagged ones.' };
  const onlyMarker = { 'ForAllValues:StringEquals': { 'aws:TagKeys': [RESTORE_POLICY_TAG] } };
  const hasWorkload = { [`aws:ResourceTag/${WORKLOAD_TAG}`]: 'false' };
  const hasMarker = { [`aws:ResourceTag/${RESTORE_POLICY_TAG}`]: 'false' };
  const namesKeys = { 'aws:TagKeys': 'false' };
  const marking: Allowance = {
    ...tagged,
    actions: ['autoscaling:CreateOrUpdateTags'],
    when: { ...onlyMarker, Null: { ...hasWorkload, ...namesKeys } },
  };
  return attach(scope, role, [
    { actions: ['dynamodb:DeleteItem', 'dynamodb:GetItem', 'dynamodb:PutItem', 'dynamodb:Query'], on: [tableArn] },
    { actions: ['dynamodb:Query'], on: [`${tableArn}/index/${STATUS_INDEX}`] },
    unscopable(
      'autoscaling:DescribeAutoScalingGroups',
      'autoscaling:DescribeAutoScalingInstances',
      'autoscaling:DescribeLifecycleHooks',
      'autoscaling:DescribeWarmPool',
    ),
    { ...tagged, actions: ['autoscaling:PutLifecycleHook'], when: { Null: hasWorkload } },
    {
      actions: ['autoscaling:DeleteLifecycleHook', 'autoscaling:RecordLifecycleActionHeartbeat'],
      on: [arns.groups],
      because: UNTAGGED_TOO,
    },
    ...(parts.workloads.some(({ defaultResult }) => defaultResult === 'retain') ? [marking] : []),
    // These two stay when the last `retain` goes, so that the groups' old policy can come back.
    { ...tagged, actions: ['autoscaling:UpdateAutoScalingGroup'], when: { Null: hasMarker } },
    { ...tagged, actions: ['autoscaling:DeleteTags'], when: { ...onlyMarker, Null: { ...hasMarker, ...namesKeys } } },
    { actions: ['ssm:DeleteDocument'], on: [arns.documents], when: ownDocument(parts.hook), because: OWN_DOCUMENTS },
    { actions: ['states:ListExecutions', 'states:StartExecution'], on: [parts.stateMachine.stateMachineArn] },
    { actions: ['states:DescribeExecution'], on: [arns.executions], because: OWN_EXECUTIONS },
  ]);
}

/** A policy of its own, as the role's default policy would make the function and the workflow depend on each other. */
function attach(scope: Construct, role: IRole, allowances: Allowance[]): Policy {
  const policy = new Policy(scope, 'Permissions', {
    roles: [role],
    statements: allowances.map(
      ({ actions, on, when }) => new PolicyStatement({ actions, resources: on, conditions: when }),
    ),
  });
  for (const { on, because } of allowances) {
    if (because) for (const resource of on) acknowledgeWildcard(policy, resource, because);
  }
  return policy;
}
