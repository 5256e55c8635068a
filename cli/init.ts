import { paginateDescribeAutoScalingGroups, type AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import { paginateDescribeInstances, paginateDescribeVolumes } from '@aws-sdk/client-ec2';
import { InvalidArgumentError } from 'commander';
import { collect, tagsOf } from '../lambdas/aws/client';
import { targetGroupsApi } from '../lambdas/traffic/target-groups/calls';
import { type AccountOptions, connectWithoutCoordinator } from './account';
import { ourCommand } from './account/command-line';
import { isCluster, propose } from './init-proposal';
import { surveyOne } from './init-survey';
import type { Seen } from './init-types';
import { printable, printJson } from './output';

type Account = Awaited<ReturnType<typeof connectWithoutCoordinator>>;

const INSTANCES_SEEN = 20;

async function findGroup({ groups, region }: Account, name: string): Promise<AutoScalingGroup> {
  const pages = paginateDescribeAutoScalingGroups({ client: groups.client() }, { AutoScalingGroupNames: [name] });
  const [group] = await collect(pages, (page) => page.AutoScalingGroups);
  if (!group)
    throw new InvalidArgumentError(
      `${region} has no Auto Scaling group named "${name}". Check the name, --region and --profile.`,
    );
  return group;
}

async function readInstances({ instances }: Account, ids: string[]) {
  if (ids.length === 0) return { found: [], volumes: [] };
  const paging = { client: instances.client() };
  const filter = (Name: string) => ({ Filters: [{ Name, Values: ids }] });
  const [found, volumes] = await Promise.all([
    collect(paginateDescribeInstances(paging, filter('instance-id')), (page) =>
      page.Reservations?.flatMap(({ Instances = [] }) => Instances),
    ),
    collect(paginateDescribeVolumes(paging, filter('attachment.instance-id')), (page) => page.Volumes),
  ]);
  const isRoot = (device?: string) => found.some(({ RootDeviceName }) => RootDeviceName === device);
  return { found, volumes: volumes.filter(({ Attachments }) => !isRoot(Attachments?.[0]?.Device)) };
}

async function readGroup(account: Account, name: string): Promise<Seen> {
  const group = await findGroup(account, name);
  const elb = targetGroupsApi(account.config);
  const ids = (group.Instances ?? []).flatMap(({ InstanceId }) => InstanceId ?? []).slice(0, INSTANCES_SEEN);
  const [{ found, volumes }, targetGroups] = await Promise.all([
    readInstances(account, ids),
    Promise.all(
      (group.TargetGroupARNs ?? []).map(async (arn) => ({
        ...(await elb.describe(arn)),
        ...(await elb.deregistration(arn)),
      })),
    ),
  ]);
  const onDemandPercent = group.MixedInstancesPolicy?.InstancesDistribution?.OnDemandPercentageAboveBaseCapacity ?? 100;
  const tags = tagsOf([...(found[0]?.Tags ?? []), ...(group.Tags ?? [])]);
  const serving = (group.Instances ?? []).flatMap(({ InstanceId, LifecycleState }) =>
    LifecycleState === 'InService' ? (InstanceId ?? []) : [],
  );
  const isWindows = found.length > 0 && found.every(({ Platform }) => Platform?.toLowerCase() === 'windows');
  const platform = isWindows ? 'windows' : 'linux';
  return {
    name,
    tags,
    isWindows,
    survey: isCluster(tags) ? undefined : await surveyOne(account, serving.slice(0, INSTANCES_SEEN), platform),
    targetGroups,
    classicLoadBalancers: group.LoadBalancerNames ?? [],
    hasWarmPool: group.WarmPoolConfiguration !== undefined,
    usesSpot: onDemandPercent < 100 || found.some(({ InstanceLifecycle }) => InstanceLifecycle === 'spot'),
    rebalancesItself: group.CapacityRebalance ?? false,
    volumes: volumes.map(({ VolumeId = '', Attachments }) => ({
      id: VolumeId,
      lasts: !Attachments?.[0]?.DeleteOnTermination,
    })),
  };
}

export async function run(options: AccountOptions, group: string): Promise<boolean> {
  const { name, settings, notes, yaml } = propose(await readGroup(await connectWithoutCoordinator(options), group));
  if (options.json) printJson({ workloads: { [name]: settings }, notes });
  else process.stdout.write(yaml);
  const attach = printable(ourCommand(options, 'attach', group, name));
  process.stderr.write(
    `\nPut this in asg-drain.yaml, check each key marked "Confirm:", and deploy. Then attach the group:\n  ${attach}\n`,
  );
  return true;
}
