import { Duration } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import { Rule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Construct } from 'constructs';
import { KUBERNETES_GROUP, TASK_EVENT } from '../lambdas/core/names';
import type { ClusterPolicy, Workload } from '../lambdas/core/workload';
import type { BundledFunction } from './function';
import { allow, arnOf, unscopable } from './permissions/allowance';

/** Each cluster once, by a construct id. One workload's `accessEntry: false` holds for all that share its cluster. */
export function clustersIn(workloads: readonly Workload[]): Map<string, ClusterPolicy> {
  const clusters = new Map<string, ClusterPolicy>();
  for (const cluster of workloads.flatMap((workload) => workload.cluster ?? [])) {
    const id = `${cluster.kind} ${cluster.name}`;
    if (clusters.get(id)?.accessEntry !== false) clusters.set(id, cluster);
  }
  return clusters;
}

/** All that the steps need for one cluster. A stack without clusters has none of it. */
export class ClusterAccess extends Construct {
  constructor(scope: Construct, id: string, { cluster, steps }: { cluster: ClusterPolicy; steps: BundledFunction }) {
    super(scope, id);
    this[cluster.kind](cluster, arnOf(this, cluster.kind, `cluster/${cluster.name}`), steps);
  }

  private ecs(_: ClusterPolicy, clusterArn: string, steps: BundledFunction) {
    const actions = [
      'DescribeContainerInstances',
      'DescribeServices',
      'DescribeTasks',
      'ListTasks',
      'StopTask',
      'UpdateContainerInstancesState',
    ];
    allow(this, 'Permissions', steps.role, [
      { actions: ['ecs:ListContainerInstances'], on: [clusterArn] },
      {
        actions: actions.map((action) => `ecs:${action}`),
        on: ['*'],
        when: { ArnEquals: { 'ecs:cluster': clusterArn } },
        because: "An older ARN does not name its cluster; the condition limits this to the workload's.",
      },
      unscopable('autoscaling:DescribeLifecycleHooks'),
    ]);
    new Rule(this, 'TaskStopped', {
      description: 'Wakes a drain when a task on its instance has stopped',
      eventPattern: {
        source: ['aws.ecs'],
        detailType: [TASK_EVENT],
        detail: { clusterArn: [clusterArn], lastStatus: ['STOPPED'], containerInstanceArn: [{ exists: true }] },
      },
      targets: [new LambdaFunction(steps.function, { maxEventAge: Duration.minutes(5) })],
    });
  }

  private eks({ name, accessEntry }: ClusterPolicy, clusterArn: string, steps: BundledFunction) {
    allow(this, 'Permissions', steps.role, [{ actions: ['eks:DescribeCluster'], on: [clusterArn] }]);
    if (accessEntry === false) return;
    new CfnAccessEntry(this, 'AccessEntry', {
      clusterName: name,
      principalArn: steps.role.roleArn,
      kubernetesGroups: [KUBERNETES_GROUP],
    });
  }
}
