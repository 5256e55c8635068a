/** All that the three functions may do. docs/reference/iam.md explains each scope to users. */
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { type Allowance, unscopable } from '../../lambdas/aws/allowance';
import { COORDINATOR_TAG, RESTORE_MIN_SIZE_TAG, RESTORE_POLICY_TAG, STATUS_INDEX } from '../../lambdas/core/names';
import { EVENT_SOURCE } from '../../lambdas/core/notices';
import { type Needs, replacesInstances } from '../../lambdas/core/needs';
import type { BundledFunction } from '../function';
import { onNamedTopics, onOptedInTopics } from './alerts';
import { HAS_WORKLOAD, allow, allowApart, arnOf, hasKeys, onGroups, onTaggedGroups, onlyTag } from './allowance';
import { FEATURES } from './features';
import { trafficGrants } from './traffic';

interface Parts {
  readonly hook: string;
  readonly table: ITable;
  readonly stateMachine: StateMachine;
  readonly needs: readonly Needs[];
}

const ITEM_ACTIONS = ['dynamodb:DeleteItem', 'dynamodb:GetItem', 'dynamodb:PutItem', 'dynamodb:Query'];

const onOwnDocuments = (scope: Construct, hook: string, action: string): Allowance => ({
  actions: [action],
  on: [arnOf(scope, 'ssm', 'document/*')],
  when: { StringEquals: { [`aws:ResourceTag/${COORDINATOR_TAG}`]: hook } },
  because: 'Each workload has documents of its own; the condition limits this to our own.',
});

const readOwnExecutions = (scope: Construct, { stateMachineName }: StateMachine): Allowance => ({
  actions: ['states:DescribeExecution'],
  on: [arnOf(scope, 'states', `execution:${stateMachineName}:*`)],
  because: "Executions of this coordinator's workflow only.",
});

export function grantSteps(steps: BundledFunction, { hook, table, stateMachine, needs }: Parts) {
  const traffic = trafficGrants(steps, needs);
  allow(steps, 'Permissions', steps.role, [
    {
      actions: [...ITEM_ACTIONS, 'dynamodb:UpdateItem'],
      on: [table.tableArn],
    },
    unscopable(
      'autoscaling:DescribeAutoScalingGroups',
      'autoscaling:DescribeAutoScalingInstances',
      'autoscaling:DescribeLifecycleHooks',
      'ec2:DescribeInstanceStatus',
      'ec2:DescribeInstances',
      'ec2:DescribeSpotInstanceRequests',
      ...traffic.always.reads.sort(),
      'ssm:DescribeInstanceInformation',
      'ssm:GetCommandInvocation',
      'ssm:ListCommandInvocations',
      'states:SendTaskFailure',
      'states:SendTaskSuccess',
      'tag:GetResources',
    ),
    // Elastic Load Balancing reads these with its caller's permissions.
    unscopable(
      'ec2:DescribeAccountAttributes',
      'ec2:DescribeClassicLinkInstances',
      'ec2:DescribeInternetGateways',
      'ec2:DescribeSubnets',
      'ec2:DescribeVpcClassicLink',
      'ec2:DescribeVpcs',
    ),
    onGroups(steps, ['autoscaling:CompleteLifecycleAction', 'autoscaling:RecordLifecycleActionHeartbeat']),
    onTaggedGroups(steps, 'autoscaling:PutLifecycleHook', 'autoscaling:TerminateInstanceInAutoScalingGroup'),
    ...traffic.always.allowances,
    onOwnDocuments(steps, hook, 'ssm:SendCommand'),
    {
      actions: ['ssm:SendCommand'],
      on: [arnOf(steps, 'ec2', 'instance/*')],
      when: hasKeys('ssm:resourceTag/aws:autoscaling:groupName'),
      because:
        'Instances that ran before their group was tagged lack our tag; the condition limits this to members of groups.',
    },
    readOwnExecutions(steps, stateMachine),
    {
      actions: ['events:PutEvents'],
      on: [arnOf(steps, 'events', 'event-bus/default')],
      when: { 'ForAllValues:StringEquals': { 'events:source': [EVENT_SOURCE] } },
    },
  ]);
  // One policy each: CloudFormation deletes a policy only after the deploy has waited for the drains that need it.
  for (const [name, allowances] of Object.entries(traffic.listed)) allowApart(steps, name, steps.role, allowances);
  for (const [name, allowancesFor] of Object.entries(FEATURES))
    allowApart(steps, name, steps.role, allowancesFor(steps, needs));
}

export function grantReconciler(reconciler: BundledFunction, { hook, table, stateMachine, needs }: Parts) {
  const marked = `aws:ResourceTag/${RESTORE_POLICY_TAG}`;
  const raised = `aws:ResourceTag/${RESTORE_MIN_SIZE_TAG}`;
  const ifAny = (test: (one: Needs) => boolean, ...allowances: Allowance[]) => (needs.some(test) ? allowances : []);
  allow(reconciler, 'Permissions', reconciler.role, [
    {
      actions: ITEM_ACTIONS,
      on: [table.tableArn],
    },
    { actions: ['dynamodb:Query'], on: [`${table.tableArn}/index/${STATUS_INDEX}`] },
    unscopable(
      'autoscaling:DescribeAutoScalingGroups',
      'autoscaling:DescribeAutoScalingInstances',
      'autoscaling:DescribeLifecycleHooks',
      'autoscaling:DescribeScalingActivities',
      'autoscaling:DescribeWarmPool',
    ),
    // To find a load balancer whose tag names no workload.
    unscopable(
      'tag:GetResources',
      'elasticloadbalancing:DescribeTargetGroups',
      'elasticloadbalancing:DescribeInstanceHealth',
    ),
    // Elastic Load Balancing reads these with its caller's permissions.
    unscopable('ec2:DescribeClassicLinkInstances', 'ec2:DescribeInstances'),
    onTaggedGroups(reconciler, 'autoscaling:PutLifecycleHook'),
    onGroups(reconciler, ['autoscaling:DeleteLifecycleHook', 'autoscaling:RecordLifecycleActionHeartbeat']),
    ...ifAny(
      replacesInstances,
      onTaggedGroups(reconciler, 'autoscaling:TerminateInstanceInAutoScalingGroup'),
      onGroups(reconciler, ['autoscaling:CreateOrUpdateTags'], onlyTag(RESTORE_MIN_SIZE_TAG, HAS_WORKLOAD)),
      unscopable('ec2:DescribeInstanceStatus', 'elasticloadbalancing:DescribeTargetHealth'),
    ),
    // These two stay when the last `replace` or the group's tag goes, so that a raised group can get its size back.
    onGroups(
      reconciler,
      ['autoscaling:TerminateInstanceInAutoScalingGroup', 'autoscaling:UpdateAutoScalingGroup'],
      hasKeys(raised),
    ),
    onGroups(reconciler, ['autoscaling:DeleteTags'], onlyTag(RESTORE_MIN_SIZE_TAG, raised)),
    ...ifAny(
      ({ defaultResult }) => defaultResult === 'retain',
      onGroups(reconciler, ['autoscaling:CreateOrUpdateTags'], onlyTag(RESTORE_POLICY_TAG, HAS_WORKLOAD)),
    ),
    // These two stay when the last `retain` goes, so that the groups' old policy can come back.
    onGroups(reconciler, ['autoscaling:UpdateAutoScalingGroup'], hasKeys(marked)),
    onGroups(reconciler, ['autoscaling:DeleteTags'], onlyTag(RESTORE_POLICY_TAG, marked)),
    {
      actions: ['ssm:DescribeDocument'],
      on: [arnOf(reconciler, 'ssm', 'document/*')],
      because: 'It tells that a document is gone, and such a one has no tag.',
    },
    onOwnDocuments(reconciler, hook, 'ssm:DeleteDocument'),
    { actions: ['states:ListExecutions', 'states:StartExecution'], on: [stateMachine.stateMachineArn] },
    readOwnExecutions(reconciler, stateMachine),
    // To wake a queued drain whose wake-up was lost.
    unscopable('states:SendTaskSuccess'),
    ...onOptedInTopics(reconciler),
  ]);
  allowApart(reconciler, 'AlertTopics', reconciler.role, onNamedTopics(needs));
}

/** It alone can write a document, or the settings from which one is made. */
export function grantRegistrar(registrar: BundledFunction, tables: ITable[], documentPrefix: string, ownArn: string) {
  allow(registrar, 'Permissions', registrar.role, [
    { actions: ITEM_ACTIONS, on: tables.map(({ tableArn }) => tableArn) },
    { actions: ['lambda:ListTags'], on: [ownArn] },
    {
      actions: [
        'ssm:AddTagsToResource',
        'ssm:CreateDocument',
        'ssm:DeleteDocument',
        'ssm:DescribeDocument',
        'ssm:ListDocumentVersions',
        'ssm:RemoveTagsFromResource',
        'ssm:UpdateDocument',
        'ssm:UpdateDocumentDefaultVersion',
      ],
      on: [arnOf(registrar, 'ssm', `document/${documentPrefix}*`)],
      because: "The documents of this coordinator's workloads, whose names all begin alike.",
    },
  ]);
}
