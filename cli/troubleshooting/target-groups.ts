import {
  DescribeTargetGroupsCommand,
  DescribeTargetHealthCommand,
  ElasticLoadBalancingV2Client,
  paginateDescribeTargetGroups,
  type TargetGroup,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import { collect, lazyClient, type ClientConfig } from '../../lambdas/aws/client';
import { tolerate } from '../../lambdas/aws/errors';
import type { Group } from '../../lambdas/aws/groups';
import { canonical, hasAddress, type Ec2Instance } from '../../lambdas/aws/instances';
import type { Plan } from '../../lambdas/core/plan';
import { type BalancerKind, DEFAULT_SETTLE_SECONDS } from '../../lambdas/core/settle';
import { taggingApi } from '../../lambdas/traffic/tagging';
import { targetGroupsApi } from '../../lambdas/traffic/target-groups/calls';
import { inBatches } from '../account/batches';
import { paced } from '../account/pace';
import { ReadOnce } from './read-once';

export interface IpTarget {
  /** Of its target group. */
  readonly arn: string;
  readonly name: string;
  readonly kind: BalancerKind;
  readonly port?: number;
}

/** Elastic Load Balancing allows an account 40 reads at once and 10 a second, and drains need some of them. */
const READ_RATE = { burst: 30, perSecond: 8 };

const kindOf = (protocol = ''): BalancerKind => (protocol.startsWith('HTTP') ? 'application' : 'network');
/** A target in `unhealthy.draining` is still registered, and gets traffic again if it recovers. */
const isOpen = ({ state }: { state: string }) => state !== 'draining' && state !== 'unused';

export function targetGroupReads(config: ClientConfig) {
  const balancing = lazyClient(ElasticLoadBalancingV2Client, 'elasticloadbalancing', config);
  const pace = paced(READ_RATE);
  const elb = targetGroupsApi(config, new ReadOnce(pace));
  const tagging = taggingApi(config, new ReadOnce());
  const described = new Map<string | undefined, TargetGroup>();

  const listAll = () => collect(paginateDescribeTargetGroups({ client: balancing() }, {}), (page) => page.TargetGroups);

  async function targetsIn(arns: readonly string[]) {
    const lists = await inBatches(arns, async (arn) => {
      const health = await pace(() => balancing.send(new DescribeTargetHealthCommand({ TargetGroupArn: arn }))).catch(
        tolerate('TargetGroupNotFoundException'),
      );
      return (health?.TargetHealthDescriptions ?? []).map(({ Target, TargetHealth }) => ({
        ...{ arn, id: Target?.Id ?? '', port: Target?.Port },
        ...{ state: TargetHealth?.State ?? '', reason: TargetHealth?.Reason },
      }));
    });
    return lists.flat();
  }

  return {
    targetsIn,

    /** Saves `ofGroup` a call for each of up to 20. One bad ARN fails them all, and `ofGroup` then asks for each. */
    describeAhead: async (TargetGroupArns: string[]) => {
      const reply = await pace(() => balancing.send(new DescribeTargetGroupsCommand({ TargetGroupArns }))).catch(
        () => undefined,
      );
      for (const group of reply?.TargetGroups ?? []) described.set(group.TargetGroupArn, group);
    },

    isRegistered: async (arn: string, instance: Ec2Instance) => !!(await elb.registration(arn, instance, false)),

    /** Those that are attached, tagged or listed, and the ARNs among them that name nothing. */
    async ofGroup(group: Group, plan: Plan) {
      const tagged = await tagging.balancersOf(plan.name);
      const arns = [...new Set([group, tagged, plan].flatMap(({ targetGroups }) => targetGroups))];
      const describe = async (arn: string) => {
        const [{ TargetGroupName = arn, Protocol = '', VpcId }, deregistration] = await Promise.all([
          described.get(arn) ?? elb.describe(arn),
          elb.deregistration(arn),
        ]);
        const isHttp = kindOf(Protocol) === 'application';
        return {
          arn,
          name: TargetGroupName,
          vpcId: VpcId,
          isHttp,
          hasConnections: Protocol !== 'UDP',
          attached: group.targetGroups.includes(arn),
          settleSeconds: plan.settleSeconds ?? DEFAULT_SETTLE_SECONDS[kindOf(Protocol)],
          ...deregistration,
        };
      };
      const all = await Promise.all(arns.map((arn) => describe(arn).catch(tolerate('TargetGroupNotFoundException'))));
      return { found: all.filter((one) => one !== undefined), missing: arns.filter((_, index) => !all[index]) };
    },

    /** The open targets of the VPC's target groups of type ip, by their canonical address. */
    ipTargetsIn: async (vpcId: string) => {
      const all = (await listAll()).filter(({ VpcId, TargetType }) => VpcId === vpcId && TargetType === 'ip');
      const groups = new Map(all.map((group) => [group.TargetGroupArn!, group]));
      const byAddress = new Map<string, IpTarget[]>();
      for (const { arn, id, port } of (await targetsIn([...groups.keys()])).filter(isOpen)) {
        const { TargetGroupName: name = arn, Protocol } = groups.get(arn)!;
        const address = canonical(id);
        byAddress.set(address, [...(byAddress.get(address) ?? []), { arn, name, port, kind: kindOf(Protocol) }]);
      }
      return byAddress;
    },

    /** A drain reads only the target groups that are attached, tagged or listed. This reads all of the VPC's. */
    async openTargets(instance: Ec2Instance) {
      const all = await listAll();
      const targets = await targetsIn(
        all.flatMap(({ VpcId, TargetGroupArn = '' }) => (VpcId === instance.vpcId ? TargetGroupArn : [])),
      );
      return targets.filter(isOpen).filter(({ id }) => id === instance.instanceId || hasAddress(instance, id));
    },
  };
}
