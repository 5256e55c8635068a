import {
  DeregisterInstancesFromLoadBalancerCommand,
  DescribeInstanceHealthCommand,
  ElasticLoadBalancingClient,
} from '@aws-sdk/client-elastic-load-balancing';
import { DEFAULT_SETTLE_SECONDS } from '../core/settle';
import type { Registration } from './balancer';
import { lazyClient, type ClientConfig } from './client';
import { tolerate } from './errors';
import type { Ec2Instance } from './instances';

// The SDK's names for LoadBalancerNotFound and InvalidInstance.
const DELETED = 'AccessPointNotFoundException';
const NOT_REGISTERED = 'InvalidEndPointException';

export function classicApi(config: ClientConfig) {
  const client = lazyClient(ElasticLoadBalancingClient, 'elasticloadbalancing', config);
  return {
    /** Undefined when the load balancer is gone, or has nothing to do with this instance. */
    async registration(
      name: string,
      { instanceId }: Ec2Instance,
      attached: boolean,
    ): Promise<Registration | undefined> {
      const health = await client()
        .send(new DescribeInstanceHealthCommand({ LoadBalancerName: name }))
        .catch(tolerate(DELETED));
      const listed = health?.InstanceStates?.some(({ InstanceId }) => InstanceId === instanceId) ?? false;
      if (!health || (!listed && !attached)) return undefined;
      return {
        settleSeconds: DEFAULT_SETTLE_SECONDS.classic,
        listed,
        // Connection draining ends as soon as the instance is idle, so its timeout guarantees nothing.
        delaySeconds: () => Promise.resolve(0),
        async deregister() {
          if (!listed) return;
          const input = { LoadBalancerName: name, Instances: [{ InstanceId: instanceId }] };
          await client()
            .send(new DeregisterInstancesFromLoadBalancerCommand(input))
            .catch(tolerate(DELETED, NOT_REGISTERED));
        },
      };
    },
  };
}
