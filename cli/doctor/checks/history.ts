import type { Activity } from '@aws-sdk/client-auto-scaling';
import { spellDuration } from '../../../lambdas/core/duration';
import { ourCommand } from '../../account/command-line';
import { type Check, finding, some } from '../../troubleshooting/check';
import type { Site } from '../site';
import { HISTORY_DAYS, historyStart } from '../survey';
import { terminateHooksOf } from './hooks';

const MOST_SUSPECTS = 10;
/** A shutdown can take this long by itself, so a shorter timeout leaves no trace in an activity's length. */
const SHUTDOWN_SECONDS = 120;

const instanceOf = ({ Description = '' }: Activity) => /\bi-[0-9a-f]+/.exec(Description)?.[0] ?? '';
const secondsOf = ({ StartTime, EndTime }: Activity) => (Number(EndTime) - Number(StartTime)) / 1000;

/** Auto Scaling says nothing when a terminate hook expires, so that shows only in how long the activity took. */
async function waitedOut(site: Site, activities: Activity[]) {
  const { account } = site;
  const hooks = (await terminateHooksOf(site)).filter(({ timeoutSeconds }) => timeoutSeconds >= SHUTDOWN_SECONDS);
  const attached = (await site.targetGroups()).found.filter(({ attached }) => attached);
  const waitedSeconds = (activity: Activity) =>
    secondsOf(activity) - Math.max(0, ...attached.map(({ delaySeconds }) => delaySeconds));
  const suspects = activities
    .filter(({ Description }) => Description?.startsWith('Terminating'))
    .filter((activity) => hooks.some(({ timeoutSeconds }) => waitedSeconds(activity) >= timeoutSeconds));
  const judged = suspects.slice(0, MOST_SUSPECTS).map(async (activity) => {
    const record = await account.records.latest(instanceOf(activity));
    const decidedAt = record?.result ? record.endedAt : undefined;
    if (decidedAt && Number(activity.EndTime) - decidedAt < SHUTDOWN_SECONDS * 1000) return [];
    const hook = hooks
      .filter(
        ({ name, timeoutSeconds }) =>
          timeoutSeconds <= waitedSeconds(activity) && !(decidedAt && name === account.hook),
      )
      .sort((a, b) => b.timeoutSeconds - a.timeoutSeconds)[0];
    return hook ? [{ instanceId: instanceOf(activity), hook }] : [];
  });
  return (await Promise.all(judged)).flat();
}

export const expiredHooks: Check<Site> = {
  name: 'expired-hooks',
  async run(site) {
    const latest = await site.activities();
    const activities = latest.filter(({ EndTime }) => Number(EndTime) > historyStart());
    const told = activities.filter(({ StatusMessage = '' }) => /Heartbeat Timeout/i.test(StatusMessage));
    const inferred = await waitedOut(
      site,
      activities.filter((activity) => !told.includes(activity)),
    );
    const report = (what: string, ids: string[]) =>
      finding(
        `In the last ${HISTORY_DAYS} days, ${some(ids)} ${what}.`,
        `Fix the tool that should complete that hook's lifecycle actions, or delete the hook if nothing uses it. See: ${ourCommand(site.account.options, 'diagnose', ids[0]!)}`,
      );
    return [
      ...(told.length > 0 ? [report('had a hook expire', told.map(instanceOf))] : []),
      ...[...new Set(inferred.map(({ hook }) => hook))].map((hook) =>
        report(
          `took so long to end that the hook ${hook.name} seems to have expired, after ${spellDuration(hook.timeoutSeconds)}`,
          inferred.filter((one) => one.hook === hook).map(({ instanceId }) => instanceId),
        ),
      ),
    ];
  },
};
