import { SQS } from '@aws-sdk/client-sqs';
import { inCloud, refused, seconds } from '../cloud/support';

const withQueue = (body) =>
  inCloud(async ({ cloud }) => {
    const sqs = new SQS({ ...cloud.clientConfig(), maxAttempts: 1 });
    const { QueueUrl } = await sqs.createQueue({ QueueName: 'jobs' });
    const receive = async (input = {}, options = {}) =>
      (await sqs.receiveMessage({ QueueUrl, ...input }, options)).Messages ?? [];
    await body({ sqs, QueueUrl, receive });
  });

test(
  'a message comes back after its timeout, which counts from the last change, under a new handle',
  withQueue(async ({ sqs, QueueUrl, receive }) => {
    await sqs.sendMessage({ QueueUrl, MessageBody: 'job' });
    const [{ ReceiptHandle }] = await receive();
    await seconds(20);
    await sqs.changeMessageVisibility({ QueueUrl, ReceiptHandle, VisibilityTimeout: 30 });
    await seconds(29);
    expect(await receive()).toEqual([]);
    const [again] = await receive({ WaitTimeSeconds: 20, MessageSystemAttributeNames: ['ApproximateReceiveCount'] });
    expect(again.Attributes).toEqual({ ApproximateReceiveCount: '2' });

    await refused(sqs.changeMessageVisibility({ QueueUrl, ReceiptHandle, VisibilityTimeout: 0 }), 'MessageNotInflight');
    await sqs.deleteMessage({ QueueUrl, ReceiptHandle });
    await seconds(30);
    expect(await receive()).toHaveLength(1);
  }),
);

test(
  'a poll whose client has gone still takes a message',
  withQueue(async ({ sqs, QueueUrl, receive }) => {
    const leaving = new AbortController();
    const poll = receive({ WaitTimeSeconds: 20 }, { abortSignal: leaving.signal });
    await seconds(1);
    leaving.abort();
    await refused(poll, 'AbortError');
    await sqs.sendMessage({ QueueUrl, MessageBody: 'job' });
    await seconds(1);
    const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] });
    expect(Attributes).toMatchObject({ ApproximateNumberOfMessages: '0', ApproximateNumberOfMessagesNotVisible: '1' });
  }),
);

test(
  'the entries of a batch succeed or fail one by one, and a bad request fails whole',
  withQueue(async ({ sqs, QueueUrl, receive }) => {
    await sqs.sendMessageBatch({ QueueUrl, Entries: ['a', 'b'].map((Id) => ({ Id, MessageBody: Id })) });
    const [{ ReceiptHandle }] = await receive({ MaxNumberOfMessages: 10 });
    const good = { Id: 'good', ReceiptHandle };
    expect(
      await sqs.deleteMessageBatch({ QueueUrl, Entries: [good, { Id: 'bad', ReceiptHandle: 'x' }] }),
    ).toMatchObject({
      Successful: [{ Id: 'good' }],
      Failed: [{ Id: 'bad', Code: 'ReceiptHandleIsInvalid', SenderFault: true }],
    });
    await refused(sqs.deleteMessageBatch({ QueueUrl, Entries: [good, good] }), 'BatchEntryIdsNotDistinct');
    await refused(sqs.changeMessageVisibilityBatch({ QueueUrl, Entries: [] }), 'EmptyBatchRequest');
    await refused(receive({ WaitTimeSeconds: 21 }), 'InvalidParameterValue');
    await refused(sqs.getQueueUrl({ QueueName: 'other' }), 'QueueDoesNotExist');
    await seconds(30);
    expect(await receive({ MaxNumberOfMessages: 10 })).toMatchObject([{ Body: 'b' }]);
  }),
);
