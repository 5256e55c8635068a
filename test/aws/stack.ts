import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnOutput, Duration, RemovalPolicy, Stack, Tags } from 'aws-cdk-lib';
import { AutoScalingGroup } from 'aws-cdk-lib/aws-autoscaling';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as elb from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import { ManagedPolicy, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { DrainCoordinator } from '../../infra';
import { WORKLOAD_TAG } from '../../lambdas/core/names';

const PORT = 8080;

export const WORKLOAD = {
  service: 'trial',
  port: PORT,
  deadline: '3m',
  stopAdmission: { post: '/drain' },
  activeWork: { get: '/active' },
};

const INSTALL = `cat > /opt/trial.py <<'APP'
${readFileSync(join(__dirname, 'app.py'), 'utf8')}APP
cat > /etc/systemd/system/trial.service <<'UNIT'
[Service]
ExecStart=/usr/bin/python3 /opt/trial.py
UNIT
systemctl daemon-reload
systemctl start trial`;

/** A coordinator and two instances behind an ALB. Its workload has the stack's name, so it attaches no other group. */
export class TrialStack extends Stack {
  constructor(scope: Construct, name: string) {
    super(scope, name, { description: 'asg-drain: a trial, which removes itself' });
    const coordinator = new DrainCoordinator(this, 'Coordinator', {
      workloads: { [name]: WORKLOAD },
      removalPolicy: RemovalPolicy.DESTROY,
    });

    // Public addresses reach SSM without the cost of a NAT gateway.
    const vpc = new ec2.Vpc(this, 'Vpc', {
      maxAzs: 2,
      subnetConfiguration: [{ name: 'public', subnetType: ec2.SubnetType.PUBLIC }],
      restrictDefaultSecurityGroup: false,
    });
    const launchTemplate = new ec2.LaunchTemplate(this, 'Instance', {
      instanceType: new ec2.InstanceType('t3.micro'),
      machineImage: ec2.MachineImage.latestAmazonLinux2023(),
      requireImdsv2: true,
      securityGroup: new ec2.SecurityGroup(this, 'Instances', { vpc }),
      userData: ec2.UserData.custom(`#!/bin/sh\n${INSTALL}\n`),
      role: new Role(this, 'InstanceRole', {
        assumedBy: new ServicePrincipal('ec2.amazonaws.com'),
        managedPolicies: [ManagedPolicy.fromAwsManagedPolicyName('AmazonSSMManagedInstanceCore')],
      }),
    });
    const group = new AutoScalingGroup(this, 'Group', {
      vpc,
      launchTemplate,
      minCapacity: 1,
      maxCapacity: 2,
      desiredCapacity: 2,
    });
    Tags.of(group).add(WORKLOAD_TAG, name);
    // The last instance is drained when the group is deleted, which takes both of these.
    group.node.addDependency(coordinator, vpc);

    const balancer = new elb.ApplicationLoadBalancer(this, 'Balancer', { vpc, internetFacing: true });
    const targets = balancer
      .addListener('Http', { port: 80, defaultAction: elb.ListenerAction.fixedResponse(404) })
      .addTargets('Work', {
        // The app's other paths are for the drain alone.
        conditions: [elb.ListenerCondition.pathPatterns(['/work'])],
        priority: 1,
        port: PORT,
        targets: [group],
        deregistrationDelay: Duration.seconds(15),
        healthCheck: { interval: Duration.seconds(10), healthyThresholdCount: 2 },
      });

    const outputs = {
      group: group.autoScalingGroupName,
      hook: coordinator.hookName,
      table: coordinator.table.tableName,
      targetGroup: targets.targetGroupArn,
      url: `http://${balancer.loadBalancerDnsName}/work`,
    };
    for (const [id, value] of Object.entries(outputs)) new CfnOutput(this, id, { value });
  }
}
