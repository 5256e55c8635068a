/** What past drains suggest. None of it is a fault. */
import { MAX_DEADLINE_SECONDS } from '../../../config/budget';
import { spellDuration } from '../../../lambdas/core/duration';
import type { LifecycleRecord } from '../../../lambdas/core/record';
import { advice, type Check, type Finding, notChecked } from '../../troubleshooting/check';
import type { Site } from '../site';
import { HISTORY_DAYS } from '../survey';

const FEWEST_DRAINS = 5;
const MAX_DELAY_SECONDS = 3600;
/** A first sample takes a moment even on an idle instance. */
const IDLE_SECONDS = 2;

const roundUp = (seconds: number, step: number) => Math.ceil(seconds / step) * step;
const waitsOf = ({ steps }: LifecycleRecord) => steps.filter(({ name }) => name.startsWith('WaitForIdle'));

/** From the claim until the last app was idle, or its time was up. */
const workSecondsOf = (record: LifecycleRecord) =>
  ((waitsOf(record).at(-1)?.endedAt ?? record.endedAt ?? record.startedAt) - record.startedAt) / 1000;

function waitSecondsOf(record: LifecycleRecord): number {
  const [{ startedAt, endedAt = startedAt } = { startedAt: 0 }] = waitsOf(record);
  return (endedAt - startedAt) / 1000;
}

function adviseDeadline({ plan }: Site, drains: LifecycleRecord[]): Finding[] {
  const { deadlineSeconds, budget } = plan;
  const reserveSeconds = deadlineSeconds - budget.workSeconds;
  const longest = Math.ceil(Math.max(...drains.map(workSecondsOf)));
  const proposed = Math.min(roundUp(2 * longest + reserveSeconds, 60), MAX_DEADLINE_SECONDS);
  const late = drains.filter(({ outcome }) => outcome === 'deadline').length;
  const isTight = longest > 0.8 * budget.workSeconds;
  if (!isTight && (late > 0 || proposed > deadlineSeconds / 2)) return [];
  const ranOut = late > 0 ? `, and ${late} ran out of time` : '';
  return [
    advice(
      `The work of the last ${drains.length} drains took up to ${spellDuration(longest)} of ${spellDuration(budget.workSeconds)}${ranOut}.`,
      `deadline: ${spellDuration(proposed)} would allow twice the longest of them.`,
    ),
  ];
}

async function adviseDelays(site: Site, drains: LifecycleRecord[]): Promise<Finding[]> {
  if (site.plan.cluster) return [];
  const waitSeconds = Math.ceil(Math.max(...drains.map(waitSecondsOf)));
  return (await site.targetGroups()).found.flatMap(({ name, attached, isHttp, delaySeconds, settleSeconds }) => {
    const delay = `the deregistration delay of ${name}, ${spellDuration(delaySeconds)}`;
    if (attached && waitSeconds <= IDLE_SECONDS) {
      if (delaySeconds <= 2 * settleSeconds) return [];
      return advice(
        `The last ${drains.length} instances were idle after ${delay}, which every scale-in waits out.`,
        `Lower it to ${spellDuration(settleSeconds)} plus your longest request.`,
      );
    }
    const neededSeconds = Math.max(settleSeconds, attached ? delaySeconds : 0) + waitSeconds;
    if (!isHttp || neededSeconds <= delaySeconds + IDLE_SECONDS || delaySeconds >= MAX_DELAY_SECONDS) return [];
    return advice(
      `Work went on for up to ${spellDuration(neededSeconds - delaySeconds)} after ${delay}.`,
      `If that work was requests, raise the delay to ${spellDuration(Math.min(roundUp(neededSeconds, 30), MAX_DELAY_SECONDS))}.`,
    );
  });
}

export const pastDrains: Check<Site> = {
  name: 'past-drains',
  async run(site) {
    const drains = await site.pastDrains();
    if (drains.length < FEWEST_DRAINS)
      return [
        notChecked(`Advice needs ${FEWEST_DRAINS} drains in ${HISTORY_DAYS} days, and there were ${drains.length}.`),
      ];
    return [...adviseDeadline(site, drains), ...(await adviseDelays(site, drains))];
  },
};
