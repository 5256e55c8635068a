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
import type { Platform } from '../../lambdas/core/workload';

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

/** The service has recovery actions, and the workload a command, so that the trial makes the calls that need Windows. */
export const INSTALL_ON_WINDOWS = `$ErrorActionPreference = 'Stop'
$source = @'
${readFileSync(join(__dirname, 'App.cs'), 'utf8')}'@
Add-Type -TypeDefinition $source -ReferencedAssemblies System.ServiceProcess -OutputType ConsoleApplication -OutputAssembly C:\\trial.exe
New-NetFirewallRule -DisplayName trial -Direction Inbound -Protocol TCP -LocalPort ${PORT} -Action Allow
New-Service -Name trial -BinaryPathName C:\\trial.exe -StartupType Automatic
sc.exe failure trial reset= 60 actions= restart/0
Start-Service -Name trial`;

export const FLEETS = {
  linux: {
    workload: WORKLOAD,
    instanceType: 't3.micro',
    image: () => ec2.MachineImage.latestAmazonLinux2023(),
    userData: `#!/bin/sh\n${INSTALL}\n`,
  },
  windows: {
    workload: { ...WORKLOAD, platform: 'windows', deadline: '5m', checkpoint: { run: 'sc.exe query trial' } },
    instanceType: 't3.medium',
    image: () => ec2.MachineImage.latestWindows(ec2.WindowsVersion.WINDOWS_SERVER_2022_ENGLISH_CORE_BASE),
    userData: `<powershell>\n${INSTALL_ON_WINDOWS}\n</powershell>\n`,
  },
} as const;

/** A coordinator and two instances behind an ALB. Its workload has the stack's name, so it attaches no other group. */
export class TrialStack extends Stack {
  constructor(scope: Construct, name: string, platform: Platform) {
    super(scope, name, { description: 'asg-drain: a trial, which removes itself' });
    const { workload, instanceType, image, userData } = FLEETS[platform];
    const coordinator = new DrainCoordinator(this, 'Coordinator', {
      workloads: { [name]: workload },
      removalPolicy: RemovalPolicy.DESTROY,
    });

    // Public addresses reach SSM without the cost of a NAT gateway.
    const vpc = new ec2.Vpc(this, 'Vpc', {
      maxAzs: 2,
      subnetConfiguration: [{ name: 'public', subnetType: ec2.SubnetType.PUBLIC }],
      restrictDefaultSecurityGroup: false,
    });
    const launchTemplate = new ec2.LaunchTemplate(this, 'Instance', {
      instanceType: new ec2.InstanceType(instanceType),
      machineImage: image(),
      requireImdsv2: true,
      securityGroup: new ec2.SecurityGroup(this, 'Instances', { vpc }),
      userData: ec2.UserData.custom(userData),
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
