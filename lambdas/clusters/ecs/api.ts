import {
  DescribeContainerInstancesCommand,
  DescribeServicesCommand,
  DescribeTasksCommand,
  ECSClient,
  StopTaskCommand,
  UpdateContainerInstancesStateCommand,
  paginateListContainerInstances,
  paginateListTasks,
  type Service,
  type Task,
} from '@aws-sdk/client-ecs';
import { chunks, collect, lazyClient, type ClientConfig } from '../../aws/client';

export function ecsApi(config: ClientConfig, cluster: string) {
  const client = lazyClient(ECSClient, 'ecs', config);
  const listTasks = (containerInstance: string, desiredStatus: 'RUNNING' | 'STOPPED') =>
    collect(
      paginateListTasks({ client: client() }, { cluster, containerInstance, desiredStatus }),
      (page) => page.taskArns,
    );

  return {
    async find(instanceId: string): Promise<string | undefined> {
      const pages = paginateListContainerInstances(
        { client: client() },
        { cluster, filter: `ec2InstanceId == ${instanceId}` },
      );
      return (await collect(pages, (page) => page.containerInstanceArns))[0];
    },

    async describe(node: string) {
      const reply = await client().send(new DescribeContainerInstancesCommand({ cluster, containerInstances: [node] }));
      const [found] = reply.containerInstances ?? [];
      if (!found) throw new Error(`ECS said nothing about ${node}`);
      return found;
    },

    async setStatus(node: string, status: 'ACTIVE' | 'DRAINING') {
      const { failures: [failure] = [], containerInstances: [changed] = [] } = await client().send(
        new UpdateContainerInstancesStateCommand({ cluster, containerInstances: [node], status }),
      );
      if (failure) throw new Error(`ECS did not set the instance ${status}: ${failure.reason}`);
      return changed;
    },

    /** ECS lists by the status that it wants, so a task that is still stopping is among the STOPPED. */
    async tasks(node: string): Promise<Task[]> {
      // In this order, a task that is told to stop in between is in one list or in both.
      const wanted = await listTasks(node, 'RUNNING');
      const arns = [...new Set([...wanted, ...(await listTasks(node, 'STOPPED'))])];
      const replies = await Promise.all(
        chunks(arns, 100).map((tasks) => client().send(new DescribeTasksCommand({ cluster, tasks }))),
      );
      const tasks = replies.flatMap((reply) => reply.tasks ?? []);
      const undescribed = wanted.filter((arn) => !tasks.some(({ taskArn }) => taskArn === arn));
      if (undescribed.length > 0) throw new Error(`ECS lists ${undescribed[0]}, but does not describe it`);
      return tasks;
    },

    async services(names: string[]): Promise<Service[]> {
      const replies = await Promise.all(
        chunks(names, 10).map((services) => client().send(new DescribeServicesCommand({ cluster, services }))),
      );
      return replies.flatMap((reply) => reply.services ?? []);
    },

    stop: ({ taskArn: task }: Task, reason: string) => client().send(new StopTaskCommand({ cluster, task, reason })),
  };
}
