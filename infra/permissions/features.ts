/** What the steps may do only if a workload needs it. */
import { Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import type { Workload } from '../../lambdas/core/workload';
import { HAS_WORKLOAD, arnOf, hasKeys, onTaggedGroups, onlyTag, unscopable, type Allowance } from './allowance';

type Feature = (scope: Construct, workloads: readonly Workload[], tableArn: string) => Allowance[];

const cloudMap: Feature = (scope, workloads) => {
  const services = [...new Set(workloads.flatMap(({ cloudMapServices }) => cloudMapServices))];
  if (services.length === 0) return [];
  const arn = (resource: string) => arnOf(scope, 'servicediscovery', resource);
  const route53 = (resource: string) =>
    Stack.of(scope).formatArn({ service: 'route53', region: '', account: '', resource });
  const because = "Cloud Map changes an entry's health check with its caller's permissions.";
  return [
    {
      actions: ['DeregisterInstance', 'GetService', 'ListInstances', 'RegisterInstance'].map(
        (action) => `servicediscovery:${action}`,
      ),
      on: services.map((id) => arn(`service/${id}`)),
    },
    {
      actions: ['servicediscovery:GetOperation'],
      on: [arn('namespace/*'), arn('service/*')],
      because: "A service's namespace is not known at synth.",
    },
    {
      actions: ['route53:DeleteHealthCheck', 'route53:GetHealthCheck', 'route53:UpdateHealthCheck'],
      on: [route53('healthcheck/*')],
      because,
    },
    { actions: ['route53:CreateHealthCheck'], on: ['*'], because },
    {
      actions: ['route53:ChangeResourceRecordSets'],
      on: [route53('hostedzone/*')],
      when: { 'ForAnyValue:StringEquals': { 'aws:CalledVia': ['servicediscovery.amazonaws.com'] } },
      because: "AWS's own policy for registrants has it; the condition limits this to Cloud Map.",
    },
  ];
};

const breaker: Feature = (scope, workloads) => {
  const actions = [
    ...(workloads.some((one) => one.breaker?.stopRefresh) ? ['autoscaling:CancelInstanceRefresh'] : []),
    ...(workloads.some((one) => one.breaker?.pauseScaleIn) ? ['autoscaling:SuspendProcesses'] : []),
  ];
  return actions.length > 0 ? [onTaggedGroups(scope, ...actions)] : [];
};

const volumes: Feature = (scope, workloads) => {
  const settings = workloads.flatMap(({ volume }) => volume ?? []);
  if (settings.length === 0) return [];
  const stack = Stack.of(scope);
  const because = 'Volumes and snapshots are found and made at run time; the condition limits this to tagged ones.';
  const volume = { on: [arnOf(scope, 'ec2', 'volume/*')], because };
  const snapshot = { on: [stack.formatArn({ service: 'ec2', account: '', resource: 'snapshot/*' })], because };
  const [existing, created] = [hasKeys(HAS_WORKLOAD), hasKeys(`aws:RequestTag/${WORKLOAD_TAG}`)];
  const restores = settings.some(({ otherZone }) => otherZone === 'restore');
  const snapshots: Allowance[] = [
    { ...volume, actions: ['ec2:CreateSnapshot'], when: existing },
    { ...snapshot, actions: ['ec2:CreateSnapshot'], when: created },
    {
      because,
      on: [...volume.on, ...snapshot.on],
      actions: ['ec2:CreateTags'],
      when: { StringEquals: { 'ec2:CreateAction': ['CreateSnapshot', 'CreateVolume'] } },
    },
  ];
  const restoring: Allowance[] = [
    unscopable('ec2:DescribeSnapshots'),
    { ...volume, actions: ['ec2:CreateVolume'], when: created },
    { ...snapshot, actions: ['ec2:CreateVolume'], when: existing },
    { ...volume, actions: ['ec2:DeleteTags'], when: onlyTag(WORKLOAD_TAG, HAS_WORKLOAD) },
  ];
  return [
    unscopable('ec2:DescribeVolumes'),
    { ...volume, actions: ['ec2:AttachVolume', 'ec2:DetachVolume'], when: existing },
    {
      actions: ['ec2:AttachVolume', 'ec2:DetachVolume'],
      on: [arnOf(scope, 'ec2', 'instance/*')],
      when: hasKeys('aws:ResourceTag/aws:autoscaling:groupName'),
      because: 'The condition limits this to members of groups.',
    },
    {
      actions: [
        'kms:CreateGrant',
        'kms:Decrypt',
        'kms:DescribeKey',
        'kms:GenerateDataKeyWithoutPlaintext',
        'kms:ReEncryptFrom',
        'kms:ReEncryptTo',
      ],
      on: [arnOf(scope, 'kms', 'key/*')],
      when: { StringLike: { 'kms:ViaService': `ec2.${stack.region}.*` } },
      because: "EC2 uses a volume's key with its caller's permissions; the condition limits this to EC2.",
    },
    ...(restores || settings.some((one) => one.snapshot) ? snapshots : []),
    ...(restores ? restoring : []),
  ];
};

const turns: Feature = (_, workloads, tableArn) =>
  workloads.some(({ maxConcurrent, volume }) => maxConcurrent ?? volume)
    ? [{ actions: ['dynamodb:DeleteItem'], on: [tableArn] }]
    : [];

export const FEATURES: Record<string, Feature> = {
  CloudMap: cloudMap,
  Breaker: breaker,
  Volumes: volumes,
  Turns: turns,
};
