import type { CloudFormationCustomResourceEvent, Context as Invocation } from 'aws-lambda';
import pRetry, { type Options } from 'p-retry';
import { isThrottled } from './aws/errors';
import { RESERVATION_EVENT } from './core/names';
import { sendAlerts } from './reconcile/alerts';
import { createContext } from './reconcile/context';
import { deploy } from './reconcile/deploy';
import { reconcileShare } from './reconcile/groups';
import { exclusively } from './reconcile/lock';
import { attachIfNew, isLaunched, type Launched } from './reconcile/new-groups';
import { recoverDrains } from './reconcile/recover';
import { reportUndrained } from './reconcile/undrained';
import { reportUnknownWorkloads } from './reconcile/unknown-workloads';
import { advanceReplacements } from './reconcile/replace';
import { isDue } from './reconcile/replacement-rules';
import { findMissedNotices, relayReservationWarning, scheduleReplacements, type Warning } from './reconcile/warnings';
import { emit, type Runtime } from './runtime';

/** A mass drain leaves little of Auto Scaling's rate, and a sweep can do nothing without its first call. */
const THROUGH_THROTTLING: Options = { retries: 5, factor: 1, shouldRetry: ({ error }) => isThrottled(error) };

/** Runs every minute, on launches, on EC2's early warnings, and for CloudFormation at each deploy and destroy. */
export function createReconcilerHandler(runtime: Runtime) {
  const context = createContext(runtime);
  const handle = async (
    event: CloudFormationCustomResourceEvent | Launched | Warning,
    invocation: Pick<Invocation, 'awsRequestId' | 'getRemainingTimeInMillis'>,
  ): Promise<void> => {
    if ('RequestType' in event) return deploy(context, event, invocation.getRemainingTimeInMillis(), runtime.fetch);
    if (isLaunched(event)) return context.isolated({}, () => attachIfNew(context, invocation.awsRequestId, event));

    if (event['detail-type'] === RESERVATION_EVENT) return relayReservationWarning(context, event);

    const replace = () => exclusively(context, invocation.awsRequestId, () => advanceReplacements(context));
    if (event['detail-type'] !== 'Scheduled Event') {
      if (await scheduleReplacements(context, event)) await replace();
      return;
    }

    const [tagged, registry] = await Promise.all([
      pRetry(() => context.groups.tagged(), THROUGH_THROTTLING),
      context.registry.read(),
    ]);
    await context.isolated({}, () => recoverDrains(context, tagged, registry));
    await reconcileShare(context, invocation.awsRequestId, tagged, registry);
    await context.isolated({}, () => reportUndrained(context, registry));
    await reportUnknownWorkloads(context, tagged, registry);
    if (registry.replacements.some((one) => isDue(one, Date.now()))) await replace();
    await context.isolated({}, () => findMissedNotices(context, tagged, registry));
    emit(context, { Sweeps: [1, 'Count'] });
    // Last, so that SNS holds up nothing else.
    await context.alerts.stored();
    await context.isolated({}, () => sendAlerts(context, registry));
  };
  return (...call: Parameters<typeof handle>) => handle(...call).finally(context.alerts.stored);
}
