/** What the functions that serve a custom resource share. */
import type { CloudFormationCustomResourceEvent as ResourceEvent } from 'aws-lambda';
import pRetry from 'p-retry';

/** Enough for a last try and for the answer, without which CloudFormation would wait for an hour. */
const ANSWER_RESERVE_MS = 120_000;
/** The whole answer may be 4,096 bytes, and JSON can double a text. */
const REASON_BYTES = 1600;

/** For pRetry, in a function that has this much time left. */
export const patiently = (timeLeftMs: number) => ({
  retries: Infinity,
  minTimeout: 1000,
  maxTimeout: 10_000,
  randomize: true,
  maxRetryTime: Math.max(1, timeLeftMs - ANSWER_RESERVE_MS),
});

/** With a `failure`, the request has failed for that reason. */
export async function answer(send: typeof fetch, event: ResourceEvent, physicalId: string, failure?: string) {
  const body = JSON.stringify({
    Status: failure === undefined ? 'SUCCESS' : 'FAILED',
    Reason: failure && Buffer.from(failure).subarray(0, REASON_BYTES).toString(),
    PhysicalResourceId: physicalId,
    StackId: event.StackId,
    RequestId: event.RequestId,
    LogicalResourceId: event.LogicalResourceId,
  });
  const put = async () => {
    // The URL is signed for no content type, and fetch adds one to a string.
    const response = await send(event.ResponseURL, { method: 'PUT', body: Buffer.from(body) });
    if (!response.ok) throw new Error(`CloudFormation answered ${response.status}`);
  };
  await pRetry(put, { retries: 5 });
}
