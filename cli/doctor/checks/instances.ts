import { PLATFORM_TYPES, platformOf } from '../../../lambdas/core/workload';
import type { InspectedApp, Inspection } from '../../../ssm-documents/inspection';
import { type Check, couldNotRun, finding, type Finding, notChecked, some } from '../../troubleshooting/check';
import type { Site } from '../site';

export const onInstance = ({ plan }: Site) => plan.onInstance;

/** Judges each inspected instance, and says once what several have in common. */
async function judgeInspections(site: Site, judge: (inspection: Inspection) => Finding[]): Promise<Finding[]> {
  const inspected = await site.inspections();
  if (inspected.length === 0) return [notChecked('No instance in service could be reached through SSM.')];
  const notes = inspected.flatMap(({ instanceId, inspection, failure = '' }) =>
    (inspection ? judge(inspection) : [couldNotRun(failure)]).map((note) => ({ instanceId, note })),
  );
  return [...new Map(notes.map(({ note }) => [note.cause, note])).values()].map((note) => {
    const ids = notes.filter((other) => other.note.cause === note.cause).map(({ instanceId }) => instanceId);
    return { ...note, cause: `${note.cause} On ${some(ids)}.` };
  });
}

export const judgeApps = (site: Site, judge: (app: InspectedApp) => Finding | Finding[]) =>
  judgeInspections(site, ({ apps }) => apps.flatMap(judge));

export const ssm: Check<Site> = {
  name: 'ssm',
  appliesTo: onInstance,
  async run(site) {
    if (site.serving.length === 0) return [notChecked('No instance is in service.')];
    const agents = await site.agents();
    const report = (ids: string[], fault: string, remedy: string) =>
      ids.length > 0 ? [finding(`${fault}: ${some(ids)}.`, remedy)] : [];
    const system = PLATFORM_TYPES[platformOf(site.plan)];
    const known = site.serving.filter((id) => agents.has(id));
    const inspected = await site.inspections();
    const unanswered = new Set(inspected.flatMap(({ failure, silent }) => (failure && !silent ? failure : [])));
    const silent = inspected.filter(({ silent }) => silent).map(({ instanceId }) => instanceId);
    return [
      ...[...unanswered].map((failure) => couldNotRun(failure)),
      ...report(
        site.serving.filter((id) => !agents.has(id)),
        'SSM has never seen these instances',
        'Install the SSM agent, give the instance role AmazonSSMManagedInstanceCore, and give it a route to SSM.',
      ),
      ...report(
        known.filter((id) => agents.get(id)?.PingStatus !== 'Online'),
        'The SSM agent is offline',
        'Restart amazon-ssm-agent, and check the route to the ssm and ssmmessages endpoints.',
      ),
      ...report(
        known.filter((id) => agents.get(id)?.PlatformType !== system),
        `The drain document needs ${system}, so it cannot run`,
        system === 'Linux'
          ? 'Give a group of Windows instances a workload with platform: windows.'
          : 'Give a group of Linux instances a workload without platform: windows.',
      ),
      ...report(
        silent,
        'The SSM agent shows as online, but did not answer a command',
        'Restart amazon-ssm-agent, and look for a full disk, a wrong clock or commands that hang.',
      ),
    ];
  },
};

export const tools: Check<Site> = {
  name: 'tools',
  appliesTo: onInstance,
  run: (site) =>
    judgeInspections(site, ({ missingTools }) =>
      missingTools.map((tool) => finding(`The drain needs ${tool}, which is missing.`, `Add ${tool} to the image.`)),
    ),
};

export const runsApps = ({ plan }: Site) => !plan.cluster;

/** Windows has no unit, and its inspection reads no command line. */
export const runsLinuxApps = (site: Site) => runsApps(site) && platformOf(site.plan) === 'linux';

export const units: Check<Site> = {
  name: 'units',
  appliesTo: runsApps,
  run: (site) =>
    judgeApps(site, ({ name, unitProblem, refusesStop, traits }) => {
      if (refusesStop && !traits.includes('stop-action'))
        return finding(
          `${name} does not accept a stop, so its drain would wait out the deadline and then kill it.`,
          'Make the service accept the stop control, or write stop: { run: COMMAND }.',
        );
      if (unitProblem === 'not-found' && traits.includes('windows'))
        return finding(`No service ${name} was found.`, 'Write its Name as Get-Service shows it, not its DisplayName.');
      if (!unitProblem) return [];
      return unitProblem === 'loaded'
        ? finding(`${name} is not running, so its drain would fail.`, 'Start it, or read its log for why it ended.')
        : finding(`No unit or container ${name} was found.`, "Correct the workload's service or container.");
    }),
};

export const probes: Check<Site> = {
  name: 'probes',
  appliesTo: runsApps,
  run: (site) =>
    judgeApps(site, ({ name, probeProblem }) =>
      probeProblem
        ? finding(
            `The active work of ${name} is unknown, so a drain would wait out its deadline. ${probeProblem}`,
            "Correct the workload's port or activeWork, or make the app answer with a count.",
          )
        : [],
    ),
};
