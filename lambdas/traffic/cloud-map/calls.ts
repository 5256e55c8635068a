import * as sdk from '@aws-sdk/client-servicediscovery';
import pRetry, { AbortError } from 'p-retry';
import { DEFAULT_SETTLE_SECONDS } from '../../core/settle';
import type { Registration } from '../source';
import { lazyClient, type ClientConfig } from '../../aws/client';
import { tolerate } from '../../aws/errors';
import { hasAddress, type Ec2Instance } from '../../aws/instances';

/** The registrant picks an entry's id, so the addresses count too. */
function isEntryOf(instance: Ec2Instance, { Id, Attributes = {} }: sdk.InstanceSummary): boolean {
  const { AWS_EC2_INSTANCE_ID: id, AWS_INSTANCE_IPV4: v4, AWS_INSTANCE_IPV6: v6 } = Attributes;
  return [Id, id].includes(instance.instanceId) || hasAddress(instance, v4) || hasAddress(instance, v6);
}

/** Cloud Map adds the address to an entry that names its instance, and does not take the two together. */
function asRegistered({ Attributes }: sdk.InstanceSummary) {
  const attributes = { ...Attributes };
  if (attributes.AWS_EC2_INSTANCE_ID) delete attributes.AWS_INSTANCE_IPV4;
  return attributes;
}

export function cloudMapApi(config: ClientConfig) {
  const client = lazyClient(sdk.ServiceDiscoveryClient, 'servicediscovery', config);

  /** Cloud Map changes its DNS records some time after it has accepted a call. */
  async function finished(OperationId: string | undefined) {
    const check = async () => {
      const { Operation } = await client.send(new sdk.GetOperationCommand({ OperationId }));
      if (Operation?.Status === 'FAIL') throw new AbortError(`Cloud Map failed: ${Operation.ErrorMessage}`);
      if (Operation?.Status !== 'SUCCESS') throw new Error('Cloud Map has not finished its operation');
    };
    await pRetry(check, { retries: 4, minTimeout: 1000 });
  }

  async function deregister(ServiceId: string, { Id: InstanceId }: sdk.InstanceSummary) {
    const accepted = await client
      .send(new sdk.DeregisterInstanceCommand({ ServiceId, InstanceId }))
      .catch(tolerate('InstanceNotFound', 'ServiceNotFound'));
    if (accepted) await finished(accepted.OperationId);
  }

  return {
    /** Without entries to put back, registers the instance's id and first address. */
    async join(ServiceId: string, instance: Ec2Instance, known?: readonly sdk.InstanceSummary[], port?: number) {
      const Attributes = {
        AWS_INSTANCE_IPV4: instance.addresses[0] ?? '',
        ...(port && { AWS_INSTANCE_PORT: String(port) }),
      };
      for (const entry of known ?? [{ Id: instance.instanceId, Attributes }]) {
        const input = { ServiceId, InstanceId: entry.Id, Attributes: asRegistered(entry) };
        await finished((await client.send(new sdk.RegisterInstanceCommand(input))).OperationId);
      }
      return undefined;
    },

    async registration(ServiceId: string, instance: Ec2Instance): Promise<Registration | undefined> {
      const entries = await client
        .list(sdk.paginateListInstances, { ServiceId }, 'Instances')
        .catch(tolerate('ServiceNotFound'));
      const own = entries?.filter((entry) => isEntryOf(instance, entry)) ?? [];
      if (own.length === 0) return undefined;
      const { Service } = await client.send(new sdk.GetServiceCommand({ Id: ServiceId }));
      const ttls = (Service?.DnsConfig?.DnsRecords ?? []).map(({ TTL = 0 }) => TTL);
      return {
        // Clients of the discovery API, and many resolvers, keep an answer longer than a short TTL.
        settleSeconds: Math.max(DEFAULT_SETTLE_SECONDS.application, ...ttls),
        listed: true,
        entries: own,
        deregister: () => Promise.all(own.map((entry) => deregister(ServiceId, entry))),
      };
    },
  };
}
