import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import {
  DeleteCommand,
  DynamoDBDocumentClient,
  GetCommand,
  PutCommand,
  UpdateCommand,
  paginateQuery,
  type PutCommandInput,
  type QueryCommandInput,
} from '@aws-sdk/lib-dynamodb';
import { collect, lazyClient, onFirstUse, type ClientConfig } from './client';
import { tolerate } from './errors';

export interface Key {
  readonly pk: string;
  readonly sk: string;
}

type Condition = Pick<PutCommandInput, 'ConditionExpression' | 'ExpressionAttributeValues'>;

/** The one table, read consistently and written an item at a time. */
export function tableApi(config: ClientConfig, TableName: string) {
  // The document client shares middleware with the client under it, and refuses to have that cached.
  const base = lazyClient(DynamoDBClient, 'dynamodb', { ...config, cacheMiddleware: false });
  const client = onFirstUse(() =>
    DynamoDBDocumentClient.from(base(), { marshallOptions: { removeUndefinedValues: true } }),
  );
  const pages = (input: Omit<QueryCommandInput, 'TableName'>) =>
    paginateQuery({ client: client() }, { TableName, ...input });
  const partition = (pk: string) => ({
    KeyConditionExpression: 'pk = :pk',
    ExpressionAttributeValues: { ':pk': pk },
    ConsistentRead: true,
  });

  return {
    async get<Item>(Key: Key) {
      return (await client().send(new GetCommand({ TableName, Key, ConsistentRead: true }))).Item as Item | undefined;
    },

    /** False when the condition does not hold. */
    async put(key: Key, item: object, condition: Condition = {}): Promise<boolean> {
      const written = await client()
        .send(new PutCommand({ TableName, Item: { ...item, ...key }, ...condition }))
        .catch(tolerate('ConditionalCheckFailedException'));
      return written !== undefined;
    },

    /** The item as it is afterwards, or undefined when the condition does not hold. */
    async update<Item>(Key: Key, change: Condition & { UpdateExpression: string }) {
      const updated = await client()
        .send(new UpdateCommand({ TableName, Key, ReturnValues: 'ALL_NEW', ...change }))
        .catch(tolerate('ConditionalCheckFailedException'));
      return updated?.Attributes as Item | undefined;
    },

    async delete(Key: Key, condition: Condition = {}) {
      await client()
        .send(new DeleteCommand({ TableName, Key, ...condition }))
        .catch(tolerate('ConditionalCheckFailedException'));
    },

    all: <Item>(pk: string) => collect(pages(partition(pk)), (page) => page.Items as Item[] | undefined),

    async end<Item>(pk: string, which: 'first' | 'last'): Promise<Item | undefined> {
      for await (const { Items = [] } of pages({ ...partition(pk), ScanIndexForward: which === 'first', Limit: 1 })) {
        if (Items[0]) return Items[0] as Item;
      }
      return undefined;
    },

    query: <Item>(input: Omit<QueryCommandInput, 'TableName'>) =>
      collect(pages(input), (page) => page.Items as Item[] | undefined),
  };
}

export type Table = ReturnType<typeof tableApi>;
