import { DescribeInstanceStatusCommand, DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { lazyClient, tagsOf, type ClientConfig } from './client';
import { tolerate } from './errors';

export interface Ec2Instance {
  readonly instanceId: string;
  readonly state: string;
  readonly windows: boolean;
  readonly vpcId?: string;
  readonly addresses: readonly string[];
  readonly tags: ReadonlyMap<string, string>;
}

export function instancesApi(config: ClientConfig) {
  const client = lazyClient(EC2Client, 'ec2', config);
  return {
    async describe(instanceId: string): Promise<Ec2Instance> {
      const reply = await client()
        .send(new DescribeInstancesCommand({ InstanceIds: [instanceId] }))
        .catch(tolerate('InvalidInstanceID.NotFound'));
      // EC2 forgets an instance some time after its end.
      if (!reply) return { instanceId, state: 'terminated', windows: false, addresses: [], tags: new Map() };
      const instance = reply.Reservations?.[0]?.Instances?.[0];
      if (!instance) throw new Error(`EC2 said nothing about ${instanceId}`);
      const addresses = (instance.NetworkInterfaces ?? []).flatMap((nic) => [
        ...(nic.PrivateIpAddresses ?? []).map((address) => address.PrivateIpAddress),
        ...(nic.Ipv6Addresses ?? []).map((address) => address.Ipv6Address),
      ]);
      return {
        instanceId,
        state: instance.State?.Name ?? '',
        windows: instance.Platform?.toLowerCase() === 'windows',
        vpcId: instance.VpcId,
        addresses: [instance.PrivateIpAddress, ...addresses].filter((address) => address !== undefined),
        tags: tagsOf(instance.Tags),
      };
    },

    async isImpaired(instanceId: string): Promise<boolean> {
      const reply = await client().send(new DescribeInstanceStatusCommand({ InstanceIds: [instanceId] }));
      const status = reply.InstanceStatuses?.[0];
      return status?.InstanceStatus?.Status === 'impaired' || status?.SystemStatus?.Status === 'impaired';
    },
  };
}
