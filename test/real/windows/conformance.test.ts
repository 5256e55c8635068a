/** The cases that hold the shell and the model to one protocol, played on the PowerShell documents under pwsh. */
import { waitUntilListening } from '../../../rehearsal/host';
import type { Case } from '../../conformance/case';
import { COMMANDS } from '../../conformance/cases/commands';
import { DRAINS } from '../../conformance/cases/drains';
import { LAUNCHES } from '../../conformance/cases/launches';
import type { Subject } from '../../conformance/implementation';
import { settingsOf } from '../../conformance/implementations/shell';
import { play } from '../../conformance/play';
import { until } from '../../instance/harness';
import { describeWith } from '../support/tools';
import { type Instance, onWindows } from './harness';

const LINUX_STEP = /^(Unmount|JoinConsul)\b/;

const withoutLinuxSteps = (report: string) =>
  report
    .split(', ')
    .filter((result) => !LINUX_STEP.test(result))
    .join(', ');

/** `check` refuses a volume and the agents on Windows. A case that is about more than those is played without them. */
function forWindows(original: Case): Case | undefined {
  if (/MountVolume|Unmount failed|EnterMaintenance/.test(JSON.stringify(original.acts))) return undefined;
  // Windows must be told the port whose connections count.
  const port = original.workload.preset || original.workload.services ? {} : { port: 8080 };
  const acts = original.acts.map((act) => {
    if (typeof act === 'string') return act;
    if ('running' in act) return { running: act.running };
    if (!('report' in act)) return act;
    const details = Object.entries(act.details ?? {}).filter(([step]) => !LINUX_STEP.test(step));
    return { ...act, report: withoutLinuxSteps(act.report), details: Object.fromEntries(details) };
  });
  return { ...original, workload: { ...original.workload, ...port, volume: undefined, consul: undefined }, acts };
}

const subjectOf = ({ windows, running, apps, ...first }: Instance): Subject => ({
  platform: 'windows',
  machine: {
    runStep: (step) => windows.runStep(step),
    shutDown: () => windows.shutDown(),
    wasReadyAt: () => true,
    async boot() {
      await windows.boot();
      await Promise.all(Object.values(apps).map(({ port }) => waitUntilListening(windows.host, port)));
    },
  },
  untilCounted: () => first.sampled(),
  finishWork: async () => void (await first.set('active', '0')),
  async crash() {
    await first.call('/exit/1');
    await until(() => !running()[0]);
  },
  running,
  isMounted: () => false,
});

describeWith(['pwsh'], 'the conformance suite on PowerShell', ({ pwsh }) => {
  for (const each of [...DRAINS, ...COMMANDS, ...LAUNCHES].flatMap((original) => forWindows(original) ?? [])) {
    const { workload, apps = [{}] } = each;
    const services = Object.fromEntries(apps.map((app, index) => [['api', 'db'][index], { app: settingsOf(app) }]));
    test.concurrent(each.name, () =>
      onWindows(pwsh, { workload, services }, (instance) => play(each, subjectOf(instance))),
    );
  }
});
