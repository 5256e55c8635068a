/** One app's settings with its preset's steps filled in, and what those steps need of its other keys. */
import type { Service } from '../lambdas/core/workload';
import { type StepKey, stepKeysOf } from '../ssm-documents/steps';
import { clusterKind } from './cluster';
import { resolveConnections } from './connections';
import { type PresetName, PRESETS } from './presets';
import type { DefaultSteps } from './presets/preset';
import type { Path, Problem } from './problems';
import type { Settings } from './schema';
import type { ServiceSettings } from './service-keys';
import type { StepSettings } from './step-keys';
import { actionOf, resolveStep, STEPS_ALWAYS_RUN, stepProblems } from './steps';
import { withoutUndefined } from './values';

const OWN_STEPS = stepKeysOf({ of: 'service' });
/** These happen once, and act on the first service. */
const SHARED_STEPS = ['version', 'markDraining', 'flushLogs'] as const;
const LAST_CALL_SECONDS = 60;

export interface Draft {
  /** Empty, unless it is an item of `services`. */
  readonly path: Path;
  readonly preset: PresetName;
  readonly settings: ServiceSettings;
  readonly provedByExit: boolean;
  /** It speaks the drainable protocol. */
  readonly isDrainable: boolean;
  /** Its admission is stopped by asking it to stop, as its unit or image says. */
  readonly isAskedToStop: boolean;
  readonly steps: readonly { readonly name: StepKey; readonly path: Path; readonly step: StepSettings }[];
}

/** `shared` is given for the first service alone. */
export function draftService(path: Path, settings: ServiceSettings, preset: PresetName, shared?: Settings): Draft {
  const { pullsWork, signalMayCancel, drainableSteps } = PRESETS[preset];
  const controlPort = settings.drainable ?? (pullsWork && settings.port?.[0]);
  const counting = settings.activeWork === 'exit' ? undefined : settings.activeWork;
  const provedByExit = settings.activeWork === 'exit' || (pullsWork && !controlPort && !actionOf(counting));

  const defaults: DefaultSteps = controlPort ? { ...drainableSteps } : {};
  if (provedByExit || actionOf(counting)) delete defaults.items;
  if (provedByExit) delete defaults.activeWork;
  const takesStopSignal = pullsWork && !controlPort && (!signalMayCancel || settings.exitsWhenDrained === true);
  const isAskedToStop = (provedByExit || takesStopSignal) && !actionOf(settings.stopAdmission);
  if (isAskedToStop) delete defaults.stopAdmission;

  const fill = (name: StepKey, parent: Path, written?: StepSettings) => {
    const byDefault = actionOf(written) ? undefined : defaults[name];
    if (!written && !byDefault && !STEPS_ALWAYS_RUN.includes(name)) return [];
    const port = byDefault && !written?.socket ? controlPort || undefined : undefined;
    return [{ name, path: [...parent, name], step: { ...byDefault, port, ...written } }];
  };
  const steps = [
    ...(shared ? SHARED_STEPS.flatMap((name) => fill(name, [], shared[name])) : []),
    ...OWN_STEPS.flatMap((name) => fill(name, path, name === 'activeWork' ? counting : settings[name])),
  ];
  return { path, preset, settings, provedByExit, isDrainable: Boolean(controlPort), isAskedToStop, steps };
}

const stepOf = ({ steps }: Draft, wanted: StepKey) => steps.find(({ name }) => name === wanted)?.step;

const isUncounted = (draft: Draft) =>
  Boolean(PRESETS[draft.preset].holdsState ?? clusterKind(draft.preset)) &&
  !draft.provedByExit &&
  !actionOf(stepOf(draft, 'activeWork'));

/** Its connections are the proof of idle, or are waited for before its exit is. */
const watchesConnections = (draft: Draft) =>
  !PRESETS[draft.preset].pullsWork &&
  !PRESETS[draft.preset].holdsState &&
  !clusterKind(draft.preset) &&
  !actionOf(stepOf(draft, 'activeWork'));

function exitsWhenDrained(draft: Draft): boolean {
  const getsStopSignal = draft.isAskedToStop || stepOf(draft, 'stopAdmission')?.signal === 'TERM';
  return draft.provedByExit || (draft.settings.exitsWhenDrained ?? getsStopSignal);
}

/** What a step's settings mean beyond its action and timeout. */
function meaningOf(draft: Draft, name: StepKey, step: StepSettings): object {
  const hasOpenIntake =
    PRESETS[draft.preset].pullsWork && !draft.isAskedToStop && !actionOf(stepOf(draft, 'stopAdmission'));
  switch (name) {
    case 'stopAdmission':
      return draft.isAskedToStop ? { action: { kind: 'stop' } } : {};
    case 'activeWork':
      return {
        exit: draft.provedByExit || undefined,
        uncounted: isUncounted(draft) || undefined,
        firstZero: hasOpenIntake || undefined,
        intervalSeconds: step.interval,
        progress: step.progress,
      };
    case 'lastCall':
      return { beforeSeconds: step.before ?? LAST_CALL_SECONDS };
    case 'checkpoint':
    case 'stop':
      return { takesTimeLeft: (step.timeout === undefined && !clusterKind(draft.preset)) || undefined };
    default:
      return {};
  }
}

/** The first service comes with the shared steps. */
export function resolveService(draft: Draft, timeoutAt: (path: Path) => number): Service {
  const { preset, settings } = draft;
  const { pullsWork } = PRESETS[preset];
  const steps = draft.steps.map(({ name, path, step }) => [
    name,
    withoutUndefined({ ...resolveStep(timeoutAt(path), step), ...meaningOf(draft, name, step) }),
  ]);
  return withoutUndefined<Service>({
    preset,
    service: settings.service,
    container: settings.container,
    port: settings.port?.[0],
    ports: settings.port,
    connections: watchesConnections(draft) ? resolveConnections(settings.connections) : undefined,
    pullsWork: pullsWork || undefined,
    mayExitUnasked: (pullsWork && !draft.isDrainable) || undefined,
    exitsWhenDrained: exitsWhenDrained(draft) || undefined,
    stallLimitSeconds: settings.stallLimit,
    ...(Object.fromEntries(steps) as Pick<Service, (typeof OWN_STEPS)[number]>),
  });
}

/** `unread` holds the keys that were written wrongly, of which nothing more can be said. */
export function serviceProblems(draft: Draft, unread: ReadonlySet<string>, isWindows: boolean): Problem[] {
  const { settings, provedByExit } = draft;
  const steps = draft.steps.filter(({ name }) => !unread.has(name));
  const problems = steps.flatMap(({ path, step }) => stepProblems(path, step));
  const refuse = (key: string, message: string, fix: string) =>
    problems.push({ path: [...draft.path, key], message, fix });
  const requireKey = (key: 'port' | 'service', users: { name: string }[], fix: string) => {
    if (settings[key] !== undefined || unread.has(key) || users.length === 0) return;
    refuse(key, `is missing, and needed by ${users.map(({ name }) => name).join(' and ')}`, fix);
  };

  const hasContainer = settings.container !== undefined || unread.has('container');
  if (!hasContainer && !clusterKind(draft.preset)) {
    const needsUnit = (name: StepKey, step: StepSettings) =>
      step.signal ?? ((name === 'stop' && !step.run) || (name === 'stopAdmission' && draft.isAskedToStop));
    const users = steps.filter(({ name, step }) => needsUnit(name, step));
    requireKey(
      'service',
      users.length === 0 && exitsWhenDrained(draft) ? [{ name: 'the wait for its exit' }] : users,
      isWindows
        ? "Add the name of the app's Windows service, as Get-Service shows it. An app without one needs stop: { run: COMMAND }."
        : "Add the app's systemd unit, as in service: api. An app without one needs stop: { run: COMMAND }, and takes no signal.",
    );
  }
  // Without a unit or container there is nowhere to look for listeners.
  const hasNoProcesses = !hasContainer && !settings.service && !unread.has('service') && stepOf(draft, 'stop')?.run;
  // On Windows the listener need not be the app's own: that of IIS belongs to HTTP.sys.
  const lacksListeners = isWindows || (hasNoProcesses && !provedByExit);
  const countsConnections = lacksListeners && watchesConnections(draft) && !unread.has('drainable');
  requireKey(
    'port',
    steps.filter(({ name, step }) =>
      (step.get ?? step.post) ? !step.port && !step.socket : name === 'activeWork' && countsConnections,
    ),
    `Add the port on which the app listens, as in port: 8080.${isWindows ? ' A worker with no listener needs preset: queue-worker.' : ''}`,
  );
  if (settings.container && settings.service) {
    refuse('container', 'is given as well as service', 'Keep one, or list both under services.');
  }
  if (settings.connections && !watchesConnections(draft)) {
    const why = actionOf(stepOf(draft, 'activeWork'))
      ? "the app's own count is the proof of idle"
      : `the preset ${draft.preset} does not wait for connections`;
    refuse('connections', `has no effect, since ${why}`, 'Remove it.');
  }
  if (provedByExit && settings.stallLimit && !settings.items && !unread.has('activeWork')) {
    refuse(
      'stallLimit',
      "has no count to watch, since this drain only waits for the app's exit",
      'Add activeWork, or remove it.',
    );
  }
  return problems;
}
