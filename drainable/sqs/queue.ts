import type { SQSClient } from '@aws-sdk/client-sqs';
import { sqsSdk } from '../sdk';
import type { Message, SdkClient } from '../sdk-types';

export interface QueueSettings {
  readonly queueUrl: string;
  readonly client?: SdkClient;
  readonly visibilitySeconds: number;
  readonly waitSeconds: number;
}

/** Beyond the time for which SQS may hold a poll. The SDK alone would wait on a dead connection for ever. */
const CALL_MS = 10_000;
const MAX_MESSAGES = 10;

export type Queue = Awaited<ReturnType<typeof openQueue>>;

export async function openQueue({ queueUrl: QueueUrl, client, visibilitySeconds, waitSeconds }: QueueSettings) {
  const sdk = await sqsSdk(client);
  // By default the SDK prefers the queue's host to AWS_ENDPOINT_URL.
  const sqs = (client as SQSClient | undefined) ?? new sdk.SQSClient({ useQueueUrlAsEndpoint: false });
  const limit = (ms = CALL_MS) => ({ abortSignal: AbortSignal.timeout(ms) });
  const setVisibility = ({ ReceiptHandle }: Message, VisibilityTimeout: number) =>
    sqs.send(new sdk.ChangeMessageVisibilityCommand({ QueueUrl, ReceiptHandle, VisibilityTimeout }), limit());
  return {
    /** A third of the timeout, so that one extension can fail. */
    extendEveryMs: (visibilitySeconds * 1000) / 3,

    async receive(count: number): Promise<Message[]> {
      const command = new sdk.ReceiveMessageCommand({
        QueueUrl,
        // Two messages of one FIFO group must not run side by side, and SQS hands out no more of a group in flight.
        MaxNumberOfMessages: QueueUrl.endsWith('.fifo') ? 1 : Math.min(count, MAX_MESSAGES),
        WaitTimeSeconds: waitSeconds,
        VisibilityTimeout: visibilitySeconds,
        MessageAttributeNames: ['All'],
        MessageSystemAttributeNames: ['All'],
      });
      return (await sqs.send(command, limit(waitSeconds * 1000 + CALL_MS))).Messages ?? [];
    },
    extend: (message: Message) => setVisibility(message, visibilitySeconds),
    release: (message: Message) => setVisibility(message, 0),
    acknowledge: ({ ReceiptHandle }: Message) =>
      sqs.send(new sdk.DeleteMessageCommand({ QueueUrl, ReceiptHandle }), limit()),
  };
}
