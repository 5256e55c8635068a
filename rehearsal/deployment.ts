import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient, paginateScan } from '@aws-sdk/lib-dynamodb';
import { collect } from '../lambdas/aws/client';
import type { DrainRecord } from '../lambdas/core/record';
import type { LocalCloud, Stack, Template } from './cloud';

/** The coordinator's stack in the local cloud, as a user sees it from outside. */
export class Deployment {
  readonly hook: string;
  readonly stateMachineArn: string;
  private readonly tableName: string;
  private readonly table: DynamoDBDocumentClient;

  private constructor(
    readonly cloud: LocalCloud,
    readonly stack: Stack,
  ) {
    this.hook = stack.outputs.HookName!;
    this.stateMachineArn = stack.outputs.StateMachineArn!;
    this.tableName = stack.outputs.TableName!;
    this.table = DynamoDBDocumentClient.from(new DynamoDBClient(cloud.clientConfig()));
  }

  static async create(cloud: LocalCloud, template: Template, stackName?: string): Promise<Deployment> {
    return new Deployment(cloud, await cloud.deploy(template, stackName));
  }

  /** Every drain's record, oldest first. */
  async records(): Promise<DrainRecord[]> {
    const pages = paginateScan({ client: this.table }, { TableName: this.tableName, ConsistentRead: true });
    const items = await collect(pages, (page) => page.Items);
    return (items.filter((item) => 'format' in item) as DrainRecord[]).sort((a, b) => a.startedAt - b.startedAt);
  }
}
