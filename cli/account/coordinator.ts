/** Finds a deployed coordinator by the tag on its parts. */
import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { ResourceGroupsTaggingAPIClient, paginateGetResources } from '@aws-sdk/client-resource-groups-tagging-api';
import { InvalidArgumentError } from 'commander';
import { collect, lazyClient, tagsOf, type ClientConfig } from '../../lambdas/aws/client';
import { tolerate } from '../../lambdas/aws/errors';
import { COORDINATOR_TAG } from '../../lambdas/core/names';

const STACK_TAG = 'aws:cloudformation:stack-name';

class NoCoordinator extends Error {}

async function taggedCoordinators(config: ClientConfig) {
  const client = lazyClient(ResourceGroupsTaggingAPIClient, 'tag', config)();
  const pages = paginateGetResources({ client, pageSize: 100 }, { TagFilters: [{ Key: COORDINATOR_TAG }] });
  const all = (await collect(pages, (page) => page.ResourceTagMappingList)).map(({ ResourceARN = '', Tags }) => ({
    arn: ResourceARN,
    hook: tagsOf(Tags).get(COORDINATOR_TAG) ?? '',
    stack: tagsOf(Tags).get(STACK_TAG),
  }));
  return [...new Set(all.map(({ hook }) => hook))].flatMap((hook) => {
    const parts = all.filter((part) => part.hook === hook);
    const named = (pattern: RegExp) => parts.flatMap(({ arn }) => pattern.exec(arn)?.[1] ?? []);
    const [stateMachineArn] = named(/^(.*:stateMachine:.*)$/);
    const tables = named(/:table\/([^/]+)$/);
    // A destroyed stack leaves its table behind.
    if (!stateMachineArn || tables.length === 0) return [];
    const stack = parts.find((part) => part.stack)?.stack ?? hook;
    return { hook, stack, stateMachineArn, tables, logGroup: named(/:log-group:([^:]+)/)[0] };
  });
}

/** A stack that was destroyed and deployed again has the same tag as the table that it left behind. */
async function newestOf(config: ClientConfig, tables: string[]): Promise<string> {
  if (tables.length === 1) return tables[0]!;
  const client = lazyClient(DynamoDBClient, 'dynamodb', config)();
  const dated = await Promise.all(
    tables.map(async (TableName) => {
      const reply = await client
        .send(new DescribeTableCommand({ TableName }))
        .catch(tolerate('ResourceNotFoundException'));
      return { TableName, createdAt: reply?.Table?.CreationDateTime?.getTime() ?? 0 };
    }),
  );
  return dated.sort((a, b) => b.createdAt - a.createdAt)[0]!.TableName;
}

/** `wanted` is a stack's name, or a hook's where one stack holds several coordinators. */
export async function findCoordinator(config: ClientConfig, wanted?: string) {
  const all = await taggedCoordinators(config);
  const regionName = String(config.region);
  if (all.length === 0) {
    throw new NoCoordinator(
      `No coordinator is deployed in ${regionName}: nothing there has the tag of an asg-drain stack. Deploy the stack, or pass another --region or --profile. A first deploy can take a moment to show.`,
    );
  }
  const matching = all.filter(({ stack, hook }) => wanted === undefined || wanted === stack || wanted === hook);
  if (matching.length !== 1) {
    const isUnique = (name: string) => all.filter(({ stack }) => stack === name).length === 1;
    const names = all.map(({ stack, hook }) => (isUnique(stack) ? stack : hook)).join(' or ');
    const fault = matching.length === 0 ? `no coordinator named ${wanted}` : 'several coordinators';
    throw new InvalidArgumentError(`${regionName} has ${fault}: pass --stack ${names}.`);
  }
  const { tables, ...coordinator } = matching[0]!;
  const [, partition = '', , region = '', accountId = ''] = coordinator.stateMachineArn.split(':');
  return { ...coordinator, partition, region, accountId, tableName: await newestOf(config, tables) };
}
