/** The registrar: it serves the custom resources of CloudFormation, and the invocations of the Terraform module. */
import type { CloudFormationCustomResourceEvent as ResourceEvent, Context as Invocation } from 'aws-lambda';
import pRetry, { AbortError, type RetryContext } from 'p-retry';
import { ConfigError } from '../config';
import { answer, patiently } from '../lambdas/aws/custom-resource';
import { describeError, isError } from '../lambdas/aws/errors';
import { COORDINATOR_OWNER, OWN_WORKLOADS_RESOURCE } from '../lambdas/core/names';
import type { Runtime } from '../lambdas/runtime';
import { type Context, createContext } from './context';
import { type Attempt, removeOwnWorkloads, setOwnWorkloads } from './own-workloads';
import { type Caller, declare, NameTaken, withdraw } from './ownership';
import { retag, type TagChange } from './retag';

/** Terraform's `aws_lambda_invocation` adds `tf` to the input that it was given. */
interface DirectRequest {
  readonly name?: unknown;
  readonly owner?: unknown;
  readonly settings?: unknown;
  /** Unique to one invocation resource. The module changes a workload by making a new one and then deleting the old. */
  readonly claim?: unknown;
  readonly tf?: { readonly action?: string };
}

const FULL =
  'The account has all the 500 SSM documents that it may have in this Region, and a workload needs two. Delete some, or raise the quota.';

/** Retries cover a sweep that holds the lock, throttling, and a new role that has not spread yet. */
const attemptsWithin =
  (timeLeftMs: () => number): Attempt =>
  async (step) => {
    const options = patiently(timeLeftMs());
    if (options.maxRetryTime <= 1)
      throw new Error("The registrar's function ran out of time. Deploy again, and it continues where it stopped.");
    const once = () =>
      step().catch((error: Error) => {
        if (isError(error, 'DocumentLimitExceeded')) throw new AbortError(FULL);
        throw error instanceof ConfigError ? new AbortError(error) : error;
      });
    return pRetry(once, options);
  };

/** CloudFormation turns every value in a map into text. Numbers are read from text in any case, and `true` is a command. */
const withFlags = (key: string, value: unknown) =>
  key !== 'run' && (value === 'true' || value === 'false') ? value === 'true' : value;

function settingsOf({ Settings = null }: ResourceEvent['ResourceProperties']): string {
  if (typeof Settings !== 'string') return JSON.stringify(Settings, withFlags);
  try {
    return JSON.stringify(JSON.parse(Settings));
  } catch {
    throw new Error("Settings is neither a map nor JSON. Write the workload's keys under it, as in asg-drain.yaml.");
  }
}

const nameOf = (name: unknown) => (typeof name === 'string' ? name.trim() : '');

async function serveWorkload(context: Context, event: ResourceEvent, attempt: Attempt) {
  const { StackId: owner, RequestId: requestId, LogicalResourceId: resource, ResourceProperties: properties } = event;
  const name = nameOf(properties.Name);
  if (event.RequestType === 'Delete')
    return attempt(() => withdraw(context, { owner, requestId }, name || '?', resource));
  const stray = Object.keys(properties).find((key) => !/^(ServiceToken|ServiceTimeout|Name|Settings)$/.test(key));
  if (stray) throw new Error(`${stray} is not a known property. Give Name, and the workload's keys under Settings.`);
  const claim = { resource, name, settings: settingsOf(properties) };
  const declaring = attempt(() => declare(context, { owner, requestId }, claim));
  // After a failed update CloudFormation keeps the old id, so no request would ever name the new name again.
  const isRenamed = event.RequestType === 'Update' && event.PhysicalResourceId !== physicalIdOf(event, false);
  await (isRenamed ? withdrawnOnFailure(context, { owner, requestId }, name, resource, declaring) : declaring);
}

/** For a claim that may be half made, and that nobody else would withdraw. */
async function withdrawnOnFailure(
  context: Context,
  caller: Caller,
  name: string,
  resource: string,
  work: Promise<void>,
) {
  try {
    await work;
  } catch (error) {
    if (!(error instanceof ConfigError))
      await withdraw(context, caller, name, resource).catch((failure: unknown) =>
        context.logger.error('A failed claim stands', { workload: name, problem: describeError(failure) }),
      );
    throw error;
  }
}

function serveResource(context: Context, event: ResourceEvent, attempt: Attempt) {
  if (event.ResourceType !== OWN_WORKLOADS_RESOURCE) return serveWorkload(context, event, attempt);
  if (event.RequestType === 'Delete') return removeOwnWorkloads(context, event.RequestId, attempt);
  const workloads = JSON.parse(event.ResourceProperties.Workloads as string) as object;
  return setOwnWorkloads(context, event, workloads, attempt);
}

/** A new name gives a new id, and CloudFormation then deletes the workload of the old one. */
function physicalIdOf(event: ResourceEvent, hasFailed: boolean): string {
  if (event.RequestType === 'Delete' || (event.RequestType === 'Update' && hasFailed)) return event.PhysicalResourceId;
  if (event.ResourceType === OWN_WORKLOADS_RESOURCE) return 'workloads';
  return `workload-${nameOf(event.ResourceProperties.Name).toLowerCase().slice(0, 100)}`;
}

/** Without the claim that is in force the workload goes, even if an interrupted apply has left an earlier claim. */
async function withdrawDirect(context: Context, caller: Caller, name: string, claim?: string) {
  const inForce = (await context.declarations.get(name.toLowerCase()))?.claims.at(-1);
  await withdraw(context, caller, name, inForce?.resource === claim ? undefined : claim);
}

/** An apply that renames a module creates the new one while it destroys the old, so the name may be about to be free. */
const WHILE_A_MODULE_LEAVES = {
  retries: 4,
  shouldRetry: ({ error }: RetryContext) =>
    error instanceof NameTaken && error.owner !== COORDINATOR_OWNER && !error.owner.startsWith('arn:'),
};

async function serveDirect(context: Context, request: DirectRequest, requestId: string, attempt: Attempt) {
  const { owner, settings = null, tf } = request;
  const name = nameOf(request.name);
  if (typeof owner !== 'string' || !owner || owner === COORDINATOR_OWNER || !name)
    throw new Error(
      'The request lacks a valid name or owner. Send { "name": NAME, "owner": OWNER, "settings": { ... } }.',
    );
  const caller = { owner, requestId };
  const claim = typeof request.claim === 'string' ? request.claim : undefined;
  if (tf?.action === 'delete') return attempt(() => withdrawDirect(context, caller, name, claim));
  const wish = { resource: claim ?? '', name, settings: JSON.stringify(settings) };
  const declaring = pRetry(() => attempt(() => declare(context, caller, wish)), WHILE_A_MODULE_LEAVES);
  // Terraform forgets a resource whose creation has failed.
  await (claim ? withdrawnOnFailure(context, caller, name, claim, declaring) : declaring);
}

export function createRegistrarHandler(runtime: Runtime) {
  const context = createContext(runtime);
  return async (
    event: ResourceEvent | TagChange | DirectRequest,
    invocation: Pick<Invocation, 'awsRequestId' | 'getRemainingTimeInMillis'>,
  ): Promise<object> => {
    const attempt = attemptsWithin(() => invocation.getRemainingTimeInMillis());
    if ('detail-type' in event) {
      await retag(context, event, invocation.awsRequestId, attempt);
      return {};
    }
    if (!('RequestType' in event)) {
      await serveDirect(context, event, invocation.awsRequestId, attempt);
      return { name: event.name };
    }
    const failure = await serveResource(context, event, attempt).then(() => undefined, describeError);
    if (failure) context.logger.error('Deploy step failed', { request: event.RequestType, problem: failure });
    await answer(runtime.fetch, event, physicalIdOf(event, failure !== undefined), failure);
    return {};
  };
}
