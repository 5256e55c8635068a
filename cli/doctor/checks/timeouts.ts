import { parseDuration, spellDuration } from '../../../lambdas/core/duration';
import type { InspectedApp } from '../../../ssm-documents/inspection';
import { isProvedByExit } from '../../proofs/better';
import { shortStopCommand } from '../../proofs/stop-command';
import { advice, type Check, finding, type Finding, notChecked } from '../../troubleshooting/check';
import type { Site } from '../site';
import { judgeApps, runsApps, runsLinuxApps } from './instances';

const SYSTEMD_DEFAULT_TIMEOUT = '1min 30s';

/** The most that a drain lets the app take to stop, and the key that sets it. */
function allowanceOf({ plan }: Site, { traits, stopSeconds }: InspectedApp) {
  return traits.includes('time-left') || traits.includes('exits')
    ? { key: 'deadline', seconds: plan.budget.workSeconds + stopSeconds }
    : { key: 'stop.timeout', seconds: stopSeconds };
}

/** A drain overrides TimeoutStopSec, so that matters only as a sign of how long the app needs. */
function judgeUnitTimeout(site: Site, app: InspectedApp): Finding[] {
  const { name, systemdTimeout = SYSTEMD_DEFAULT_TIMEOUT } = app;
  const allowed = allowanceOf(site, app);
  const seconds = parseDuration(systemdTimeout);
  if (systemdTimeout === SYSTEMD_DEFAULT_TIMEOUT || seconds === undefined || seconds <= allowed.seconds) return [];
  return [
    advice(
      `The unit of ${name} allows ${spellDuration(Math.ceil(seconds))} for a stop, but a drain allows at most ${spellDuration(allowed.seconds)}.`,
      allowed.key === 'deadline'
        ? `If the app needs that long, write deadline: ${spellDuration(Math.ceil(site.plan.deadlineSeconds + seconds - allowed.seconds))} or more.`
        : 'Remove stop.timeout, so that the stop has all the time that is left.',
    ),
  ];
}

export const systemdTimeout: Check<Site> = {
  name: 'systemd-timeout',
  appliesTo: runsLinuxApps,
  run: (site) =>
    judgeApps(site, (app) => {
      const cut = shortStopCommand(app, allowanceOf(site, app).seconds);
      return [...judgeUnitTimeout(site, app), ...(cut ? [advice(cut.message, cut.remedy)] : [])];
    }),
};

/** Spring reads a bare number as milliseconds, and the others as seconds. */
function secondsIn(setting: string): number | undefined {
  const [key = '', value = ''] = setting.split(/[= ]/);
  return parseDuration(/\d$/.test(value) ? value + (/phase/i.test(key) ? 'ms' : 's') : value);
}

export const appTimeout: Check<Site> = {
  name: 'app-timeout',
  appliesTo: runsLinuxApps,
  run: (site) =>
    judgeApps(site, (app) => {
      const { name, traits, ownTimeout = '' } = app;
      const allowed = allowanceOf(site, app);
      const allowedText = spellDuration(allowed.seconds);
      const seconds = secondsIn(ownTimeout);
      if (seconds === undefined) {
        const remedy = `Confirm that it outlasts the app's longest work, and is at most ${allowedText}.`;
        return notChecked(`The shutdown timeout of ${name} is not on its command line or in its environment.`, remedy);
      }
      const ownText = `${spellDuration(Math.ceil(seconds))} to shut down (${ownTimeout})`;
      if (seconds > allowed.seconds) {
        return finding(
          `${name} takes up to ${ownText}, but the workload gives it at most ${allowedText}.`,
          `Raise ${allowed.key}, or shorten the app's timeout.`,
        );
      }
      // An app with a count of its own has no work left when it is told to stop.
      if (seconds > allowed.seconds / 2 || (traits.includes('counted') && !traits.includes('exits'))) return [];
      const work = isProvedByExit(app) ? 'its work' : 'background work';
      return advice(
        `${name} gives itself ${ownText} and then drops ${work}, though a drain would wait up to ${allowedText}.`,
        "If that work can take longer, raise the app's timeout, or count the work with activeWork: { get: PATH }.",
      );
    }),
};

const pullsWork = ({ traits }: InspectedApp) => traits.includes('queue-worker') || traits.includes('batch');

export const queueVisibility: Check<Site> = {
  name: 'queue-visibility',
  appliesTo: runsApps,
  async run(site) {
    const { workSeconds } = site.plan.budget;
    const queues = await site.queues();
    return judgeApps(site, (app) => {
      const isItsQueue = site.onlyGroup !== undefined && queues.length > 0;
      if (!(pullsWork(app) || isItsQueue)) return [];
      if (app.traits.includes('items'))
        return notChecked(`${app.name} is drainable, so it is trusted to keep its jobs invisible by itself.`);
      if (queues.length === 0) return notChecked(`The queue of ${app.name} is not known.`, 'Pass --queue URL.');
      return queues
        .filter(({ visibilitySeconds }) => visibilitySeconds < workSeconds)
        .map(({ url, visibilitySeconds }) =>
          finding(
            `The queue ${url.split('/').at(-1)} hands a job out again after ${spellDuration(visibilitySeconds)}, but a drain lets ${app.name} work for ${spellDuration(workSeconds)}.`,
            "Raise the queue's VisibilityTimeout or lower deadline, unless the worker extends the visibility itself.",
          ),
        );
    });
  },
};
