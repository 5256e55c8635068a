import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ResourceGroupsTaggingAPI } from '@aws-sdk/client-resource-groups-tagging-api';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { SFN } from '@aws-sdk/client-sfn';
import { SSM } from '@aws-sdk/client-ssm';
import { sleep, withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud, type LocalCloudOptions } from '../../rehearsal/cloud';

export const seconds = (count: number) => sleep(count * 1000);

export function clients(config: any) {
  return {
    autoScaling: new AutoScaling(config),
    ec2: new EC2(config),
    elb: new ElasticLoadBalancing(config),
    elbV2: new ElasticLoadBalancingV2(config),
    tagging: new ResourceGroupsTaggingAPI(config),
    dynamoDb: new DynamoDB(config),
    sfn: new SFN(config),
    ssm: new SSM(config),
  };
}

export const machine = (run: (step: any) => any = () => ({})) => ({
  runStep: jest.fn(async (step) => ({ exitCode: 0, stdout: '', stderr: '', ...(await run(step)) })),
  shutDown: jest.fn(async () => {}),
});

type Scene = ReturnType<typeof clients> & { cloud: LocalCloud; events: any[] };

/** A test body in a fresh cloud on the virtual clock. The clients do not retry. */
export const inCloud = (body: (scene: Scene) => Promise<unknown>, options?: LocalCloudOptions) => () =>
  withVirtualClock(async (clock) => {
    const cloud = new LocalCloud(options);
    const events: any[] = [];
    cloud.on('event', (event) => events.push(event));
    await body({ cloud, events, ...clients({ ...cloud.clientConfig(), maxAttempts: 1 }) });
    cloud.close();
    await new Promise((resolve) => setImmediate(resolve));
    expect(clock.pendingTimers()).toBe(0);
  });

export const refused = (call: Promise<unknown>, name: string, message = /./) =>
  expect(call).rejects.toMatchObject({ name, message: expect.stringMatching(message) });

export const AutoScalingGroupName = 'web';

/** A group that launches, with `count` instances in service. */
export function launchingGroup(cloud: LocalCloud, count: number, options = {}) {
  const group = cloud.addGroup({ name: AutoScalingGroupName, launch: () => machine(), launchMs: 30_000, ...options });
  return { group, instances: Array.from({ length: count }, () => cloud.addInstance({ group, machine: machine() })) };
}

export const states = (group: any) => group.instances.map((instance: any) => instance.lifecycleState);

/** Work that is ready after a second, and exits that long after SIGTERM. */
export const work =
  (stopSeconds = 2) =>
  () => {
    let end: (exit: { exitCode: number }) => void;
    return {
      ready: seconds(1),
      ended: new Promise<{ exitCode: number }>((resolve) => (end = resolve)),
      terminate: () => void (stopSeconds < Infinity && seconds(stopSeconds).then(() => end({ exitCode: 0 }))),
      kill: () => end({ exitCode: 1 }),
    };
  };
