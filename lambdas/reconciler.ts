import type { CloudFormationCustomResourceEvent, Context as Invocation } from 'aws-lambda';
import { createContext } from './reconcile/context';
import { deploy } from './reconcile/deploy';
import { reconcileInTurn } from './reconcile/groups';
import { recoverDrains } from './reconcile/recover';
import { emit, type Runtime } from './runtime';

/** Runs every minute, and for CloudFormation at each deploy and destroy. */
export function createReconcilerHandler(runtime: Runtime) {
  const context = createContext(runtime);
  return async (
    event: CloudFormationCustomResourceEvent | object,
    invocation: Pick<Invocation, 'awsRequestId' | 'getRemainingTimeInMillis'>,
  ): Promise<void> => {
    if ('RequestType' in event) return deploy(context, event, invocation.getRemainingTimeInMillis(), runtime.fetch);

    const [tagged, registry] = await Promise.all([context.groups.tagged(), context.registry.read()]);
    await context.isolated({}, () => recoverDrains(context, tagged, registry));
    await reconcileInTurn(context, invocation.awsRequestId, tagged, registry);
    emit(context, { Sweeps: [1, 'Count'] });
  };
}
