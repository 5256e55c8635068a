import type { Cause } from '../core/problems';

/** `operation` is set by our clients, and `$metadata` by the SDK. */
type CallError = Error & { operation?: string; $metadata?: { httpStatusCode?: number; attempts?: number } };

/** Whether an error has this name, and if given, a message that matches. */
export const isError = (error: unknown, name: string, message = /(?:)/): boolean =>
  (error as Error).name === name && message.test((error as Partial<Error>).message ?? '');

/** SNS calls it `AuthorizationErrorException`, and EC2 `UnauthorizedOperation`. */
export const isDenied = (error: unknown) => /AccessDenied|AuthorizationError|Unauthorized/.test((error as Error).name);

export const isFromTable = (error: unknown) => !!(error as CallError).operation?.startsWith('dynamodb:');

export const isThrottled = (error: unknown) =>
  /Throttl|RateExceeded|RequestLimitExceeded|ProvisionedThroughputExceeded/.test((error as Error).name);

const wasRefused = (error: unknown) => ((error as CallError).$metadata?.httpStatusCode ?? 500) < 500;

/** Whether the failure says nothing about the request itself. */
export const isOverload = (error: unknown) => isThrottled(error) || !wasRefused(error);

/** Whether a failed call certainly changed nothing: AWS turned it down, and the SDK had sent it only once. */
export const hadNoEffect = (error: unknown) =>
  wasRefused(error) && ((error as CallError).$metadata?.attempts ?? 1) === 1;

/** One line for a record or a log, which names the call. */
export function describeError(error: unknown): string {
  const { name, message, operation } = error as CallError;
  // EC2 ends a refusal with a long code that differs each time.
  const text = message?.replace(/ Encoded authorization failure message: \S+/, '');
  return operation ? `${operation}: ${name}: ${text}` : text;
}

/** For `.catch`: these errors, by name or by test, mean that there is nothing to find or nothing left to do. */
export const tolerate =
  (...expected: (string | ((error: unknown) => boolean))[]) =>
  (error: unknown): undefined => {
    if (!expected.some((one) => (typeof one === 'string' ? isError(error, one) : one(error)))) throw error;
  };

/** False if the call fails with one of these errors. */
export const succeeds = (call: Promise<unknown>, ...expected: Parameters<typeof tolerate>): Promise<boolean> =>
  call.then(() => true, tolerate(...expected)).then(Boolean);

export function causeOfError(error: unknown): Omit<Cause, 'step'> {
  const { operation: call } = error as CallError;
  const message = describeError(error);
  if (isError(error, 'InvalidInstanceId')) return { code: 'agent-offline', message, call };
  if (isDenied(error)) return { code: 'denied', message, call };
  return { code: isThrottled(error) ? 'throttled' : call ? 'call-failed' : 'step-failed', message, call };
}
