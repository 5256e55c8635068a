import { SecurityGroup, type ISecurityGroup, type IVpc, type SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import { Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { CfnFunction } from 'aws-cdk-lib/aws-lambda';
import type { Network } from '../config/network';
import type { BundledFunction } from './function';
import { acknowledgeWildcard } from './nag';
import { hasKeys } from './permissions/allowance';

export interface NetworkProps {
  /**
   * The VPC for the Lambda function that runs drains. It is needed only to reach a restricted or private EKS endpoint.
   * @default - no VPC
   */
  readonly vpc?: IVpc;

  /**
   * The function's subnets in `vpc`. They must reach the cluster's API, and AWS's APIs through NAT or VPC endpoints.
   * @default - the private subnets of `vpc`
   */
  readonly vpcSubnets?: SubnetSelection;

  /**
   * The function's security groups. The cluster's security group must admit one of them on port 443.
   * @default - a new security group, which allows all outbound traffic
   */
  readonly securityGroups?: readonly ISecurityGroup[];

  /** The function's subnets and security groups by their ids, as in asg-drain.yaml. Give this or `vpc`, not both. */
  readonly network?: Network;
}

/** What Lambda needs of a function's role to connect it to a VPC. It checks them on all resources. */
const INTERFACE_ACTIONS = [
  'ec2:AssignPrivateIpAddresses',
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:UnassignPrivateIpAddresses',
];

function networkOf(steps: BundledFunction, { vpc, vpcSubnets, securityGroups, network }: NetworkProps) {
  if (vpc && network) throw new Error('vpc and network are both given. Keep one.');
  if (!vpc && (vpcSubnets ?? securityGroups)) throw new Error('vpcSubnets and securityGroups need vpc. Add it.');
  if (!vpc) return network;
  const { subnetIds, hasPublic, internetConnectivityEstablished } = vpc.selectSubnets(vpcSubnets);
  if (hasPublic) throw new Error("A function in a public subnet cannot reach AWS's APIs. Choose private vpcSubnets.");
  steps.function.node.addDependency(internetConnectivityEstablished);
  const groups = securityGroups?.length ? securityGroups : [new SecurityGroup(steps, 'SecurityGroup', { vpc })];
  return { subnets: subnetIds, securityGroups: groups.map(({ securityGroupId }) => securityGroupId) };
}

/** Puts the function in a VPC, if the props name one. */
export function connect(steps: BundledFunction, props: NetworkProps) {
  const network = networkOf(steps, props);
  if (!network) return;
  const resource = steps.function.node.defaultChild as CfnFunction;
  resource.vpcConfig = { subnetIds: [...network.subnets], securityGroupIds: [...network.securityGroups] };

  // The default policy, since it must exist before the function does.
  const interfaces = { actions: INTERFACE_ACTIONS, resources: ['*'] };
  steps.role.addToPrincipalPolicy(new PolicyStatement(interfaces));
  // Lambda needs this one too, but so does RegisterTargets.
  steps.role.addToPrincipalPolicy(new PolicyStatement({ actions: ['ec2:DescribeSubnets'], resources: ['*'] }));
  // Only calls from the function's own code carry this key, so the actions are left to Lambda alone.
  const conditions = hasKeys('lambda:SourceFunctionArn');
  steps.role.addToPrincipalPolicy(new PolicyStatement({ ...interfaces, effect: Effect.DENY, conditions }));
  acknowledgeWildcard(
    steps.role.node.findChild('DefaultPolicy'),
    '*',
    "Lambda manages the function's network interfaces with these actions, which are denied to its code.",
  );
}
