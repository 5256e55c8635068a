import * as sdk from '@aws-sdk/client-elastic-load-balancing-v2';
import { DEFAULT_SETTLE_SECONDS } from '../../core/settle';
import type { Registration } from '../source';
import { lazyClient, tagsOf, type ClientConfig } from '../../aws/client';
import { Combiner } from '../../batching/combiner';
import { readAlone } from '../../batching/shared-reads';
import { tolerate } from '../../aws/errors';
import { hasAddress, type Ec2Instance } from '../../aws/instances';

const deleted = tolerate('TargetGroupNotFoundException');
const targetsOf = (listed: { Target?: sdk.TargetDescription }[]) => listed.map(({ Target }) => Target!);

export function targetGroupsApi(config: ClientConfig, combiner = new Combiner()) {
  const client = lazyClient(sdk.ElasticLoadBalancingV2Client, 'elasticloadbalancing', config);

  async function deregistration(arn: string) {
    const reply = await combiner.shared(`attributes ${arn}`, () =>
      client.send(new sdk.DescribeTargetGroupAttributesCommand({ TargetGroupArn: arn })),
    );
    const attributes = tagsOf(reply.Attributes);
    return {
      delaySeconds: Number(attributes.get('deregistration_delay.timeout_seconds') ?? 0),
      cutsConnections: attributes.get('deregistration_delay.connection_termination.enabled') === 'true',
    };
  }

  async function deregister(arn: string, targets: sdk.TargetDescription[]) {
    if (targets.length === 0) return;
    const deregisterAll = (all: sdk.TargetDescription[][]) =>
      client.send(new sdk.DeregisterTargetsCommand({ TargetGroupArn: arn, Targets: all.flat() })).catch(deleted);
    await combiner.together(`deregister ${arn}`, 50, targets, deregisterAll);
  }

  const healthOf = (arn: string) =>
    combiner.shared(`health ${arn}`, () => client.send(new sdk.DescribeTargetHealthCommand({ TargetGroupArn: arn })));

  async function describe(arn: string) {
    const { TargetGroups: [group] = [] } = await combiner.shared(`describe ${arn}`, () =>
      client.send(new sdk.DescribeTargetGroupsCommand({ TargetGroupArns: [arn] })),
    );
    if (!group) throw new Error(`Elastic Load Balancing said nothing about ${arn}`);
    return group;
  }

  /** None in a target group of another VPC, which may well carry the same workload's tag. */
  async function usualTargets(arn: string, { instanceId, addresses, vpcId }: Ec2Instance) {
    const { VpcId, TargetType, IpAddressType, Port } = await describe(arn);
    const address = addresses.find((one) => one.includes(':') === (IpAddressType === 'ipv6'));
    const Id = TargetType === 'instance' ? instanceId : TargetType === 'ip' ? address : undefined;
    return Id && VpcId === vpcId ? [{ Id, Port }] : [];
  }

  return {
    describe,
    deregistration,
    exists: async (arn: string) => !!(await describe(arn).catch(deleted)),

    async healthy(arn: string) {
      const targets = (await healthOf(arn).catch(deleted))?.TargetHealthDescriptions ?? [];
      return targets.filter(({ TargetHealth }) => TargetHealth?.State === 'healthy').map(({ Target }) => Target?.Id);
    },

    async join(
      arn: string,
      instance: Ec2Instance,
      known?: readonly sdk.TargetDescription[],
    ): Promise<string | undefined> {
      const targets = known ?? (await usualTargets(arn, instance).catch(deleted)) ?? [];
      if (targets.length === 0) return undefined;
      const states = async () => {
        const { TargetHealthDescriptions: listed = [] } = await healthOf(arn);
        return targets.map(
          ({ Id, Port }) =>
            listed.find(({ Target }) => Target?.Id === Id && Target?.Port === Port)?.TargetHealth?.State,
        );
      };
      let found = await states().catch(deleted);
      if (found?.some((state) => !state || state === 'draining')) {
        await client.send(new sdk.RegisterTargetsCommand({ TargetGroupArn: arn, Targets: [...targets] }));
        found = await states();
      }
      // `unused`: no load balancer uses the group. `unavailable`: its health checks are off.
      const behind = found?.findIndex((state) => !['healthy', 'unused', 'unavailable'].includes(state ?? '')) ?? -1;
      return behind < 0 ? undefined : `the instance is ${found?.[behind] ?? 'not listed'} in ${arn}`;
    },

    async registration(
      arn: string,
      instance: Ec2Instance,
      attached: boolean,
      shared = readAlone,
    ): Promise<Registration | undefined> {
      // Unfiltered, because only the list tells on which ports and addresses the instance is registered.
      const readTargets = async () => (await healthOf(arn)).TargetHealthDescriptions ?? [];
      // An absence from a group that is not attached is checked a second time, which needs a later list.
      const health = await (attached ? shared(`targets ${arn}`, readTargets) : readTargets()).catch(deleted);
      const candidates = (health ?? []).filter(
        ({ Target }) => Target?.Id === instance.instanceId || hasAddress(instance, Target?.Id),
      );
      if (!health || (candidates.length === 0 && !attached)) return undefined;

      const group = await shared(`target group ${arn}`, () => describe(arn));
      // The same private address in another VPC is another machine. A target outside the group's VPC has zone `all`.
      const own = candidates.filter(
        ({ Target }) =>
          Target?.Id === instance.instanceId || group.VpcId === instance.vpcId || Target?.AvailabilityZone === 'all',
      );
      if (own.length === 0 && !attached) return undefined;
      // A target in `unhealthy.draining` is still registered, and gets traffic again if it recovers.
      const open = own.filter(({ TargetHealth }) => TargetHealth?.State !== 'draining');
      return {
        settleSeconds: DEFAULT_SETTLE_SECONDS[group.Protocol?.startsWith('HTTP') ? 'application' : 'network'],
        listed: own.length > 0,
        entries: targetsOf(own),
        delaySeconds: () => shared(`delay ${arn}`, async () => (await deregistration(arn)).delaySeconds),
        deregister: () => deregister(arn, targetsOf(open)),
      };
    },
  };
}
