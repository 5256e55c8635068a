import {
  DeregisterTargetsCommand,
  DescribeTargetGroupAttributesCommand,
  DescribeTargetGroupsCommand,
  DescribeTargetHealthCommand,
  ElasticLoadBalancingV2Client,
  type TargetDescription,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import { DEFAULT_SETTLE_SECONDS } from '../core/settle';
import type { Registration } from './balancer';
import { lazyClient, type ClientConfig } from './client';
import { tolerate } from './errors';
import type { Ec2Instance } from './instances';

const deleted = tolerate('TargetGroupNotFoundException');

export function targetGroupsApi(config: ClientConfig) {
  const client = lazyClient(ElasticLoadBalancingV2Client, 'elasticloadbalancing', config);

  async function delaySeconds(arn: string): Promise<number> {
    const { Attributes = [] } = await client().send(new DescribeTargetGroupAttributesCommand({ TargetGroupArn: arn }));
    return Number(Attributes.find(({ Key }) => Key === 'deregistration_delay.timeout_seconds')?.Value ?? 0);
  }

  async function deregister(arn: string, targets: TargetDescription[]) {
    if (targets.length === 0) return;
    await client()
      .send(new DeregisterTargetsCommand({ TargetGroupArn: arn, Targets: targets }))
      .catch(deleted);
  }

  return {
    /** Undefined when the target group is gone, or has nothing to do with this instance. */
    async registration(arn: string, instance: Ec2Instance, attached: boolean): Promise<Registration | undefined> {
      // Unfiltered, because only the list tells on which ports and addresses the instance is registered.
      const health = await client()
        .send(new DescribeTargetHealthCommand({ TargetGroupArn: arn }))
        .catch(deleted);
      const candidates = (health?.TargetHealthDescriptions ?? []).filter(
        ({ Target }) => Target?.Id === instance.instanceId || instance.addresses.includes(Target?.Id ?? ''),
      );
      if (!health || (candidates.length === 0 && !attached)) return undefined;

      const { TargetGroups: [group] = [] } = await client().send(
        new DescribeTargetGroupsCommand({ TargetGroupArns: [arn] }),
      );
      if (!group) throw new Error(`Elastic Load Balancing said nothing about ${arn}`);
      // The same private address in another VPC is another machine. A target outside the group's VPC has zone `all`.
      const own = candidates.filter(
        ({ Target }) =>
          Target?.Id === instance.instanceId || group.VpcId === instance.vpcId || Target?.AvailabilityZone === 'all',
      );
      if (own.length === 0 && !attached) return undefined;
      const open = own.filter(({ TargetHealth }) => !TargetHealth?.State?.endsWith('draining'));
      return {
        settleSeconds: DEFAULT_SETTLE_SECONDS[group.Protocol?.startsWith('HTTP') ? 'application' : 'network'],
        listed: own.length > 0,
        delaySeconds: () => delaySeconds(arn),
        deregister: () =>
          deregister(
            arn,
            open.map(({ Target }) => Target!),
          ),
      };
    },
  };
}
