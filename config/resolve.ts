import type { Service, Workload } from '../lambdas/core/workload';
import { byTrafficKey, idsOf } from '../lambdas/traffic/sources';
import { DEFAULT_TIMEOUTS, type StepKey } from '../ssm-documents/steps';
import { AGENT_NAMES, agentProblems, resolveAgents } from './agents';
import { CONSUL_SETTLE_SECONDS } from './agents/consul';
import { budgetProblems, FINISH_STEPS, planBudget, type TimedStep, type Timing } from './budget';
import { clusterKind, clusterProblems, clusterSettings, drainsOnInstance, resolveCluster } from './cluster';
import { heartbeatProblems, planHeartbeats } from './heartbeats';
import { launchProblems, resolveLaunch } from './launch';
import { platformProblems } from './platform';
import { type PresetName, PRESETS } from './presets';
import type { Path, Problem } from './problems';
import type { Settings } from './schema';
import { type Draft, draftService, resolveService, serviceProblems } from './service';
import { serviceKeys } from './service-keys';
import { readSettings } from './settings';
import { withoutUndefined } from './values';

function draftServices(settings: Settings): Draft[] {
  const preset = settings.preset ?? 'http';
  return (
    settings.services?.map((service, index) =>
      draftService(['services', index], service, service.preset ?? preset, index === 0 ? settings : undefined),
    ) ?? [draftService([], settings, preset, settings)]
  );
}

function timingOf(settings: Settings, drafts: readonly Draft[]): Timing {
  const timed = (preset: PresetName, name: StepKey, path: Path, writtenSeconds?: number): TimedStep => ({
    name,
    key: path.join('.'),
    writtenSeconds,
    defaultSeconds: PRESETS[preset].timeoutSeconds?.[name] ?? DEFAULT_TIMEOUTS[name],
  });
  const consulSeconds = settings.consul ? (settings.consul.settle ?? CONSUL_SETTLE_SECONDS) : 0;
  return {
    deadlineSeconds: settings.deadline ?? Math.max(...drafts.map(({ preset }) => PRESETS[preset].deadlineSeconds)),
    settleSeconds: Math.max(settings.settle ?? 0, consulSeconds),
    steps: [
      ...drafts.flatMap(({ preset, steps }) =>
        steps.map(({ name, path, step }) => timed(preset, name, path, step.timeout)),
      ),
      ...AGENT_NAMES.flatMap((name) => (settings[name] ? timed('http', name, [name], settings[name].timeout) : [])),
      ...(settings.volume ? [timed('stateful', 'unmount', ['unmount'])] : []),
    ],
    volume: settings.volume,
  };
}

function keysBesideServices(settings: Settings): Problem[] {
  return Object.entries(settings)
    .filter(([key, written]) => settings.services && written !== undefined && key !== 'preset' && key in serviceKeys)
    .map(([key]) => ({
      path: [key],
      message: 'is given beside services',
      fix: 'Move it into the item of services that it belongs to.',
    }));
}

/** Fills in one workload's defaults. The workload is sound only if there are no problems. */
export function resolveWorkload(
  name: string,
  input: Record<string, unknown>,
): { workload: Workload; problems: Problem[] } {
  const { settings: written, unread, problems } = readSettings(input);
  const kind = clusterKind(written.preset);
  const settings = kind ? clusterSettings(written) : written;
  const isWindows = settings.platform === 'windows';
  const drafts = draftServices(settings);
  const timing = timingOf(settings, drafts);
  const { budget, timeouts } = planBudget(timing);
  const heartbeats = planHeartbeats(timing.deadlineSeconds, settings);

  // A rule that rests on a key that could not be read would report a default that nobody wrote.
  const read = (...keys: string[]) => keys.every((key) => !unread.has(key));
  problems.push(...keysBesideServices(settings));
  if (read('preset')) problems.push(...clusterProblems(written, unread));
  if (read('preset', 'services'))
    problems.push(...drafts.flatMap((draft) => serviceProblems(draft, unread, isWindows)));
  if (read('platform')) problems.push(...platformProblems(written));
  if (read('deadline', 'settle', 'services', 'volume', ...FINISH_STEPS)) problems.push(...budgetProblems(timing));
  if (read('deadline', 'heartbeatTimeout')) problems.push(...heartbeatProblems(heartbeats));

  const timeoutAt = (path: Path) => timeouts[path.join('.')] as number;
  const [first, ...later] = drafts.map((draft) => resolveService(draft, timeoutAt));
  const { volume, breaker } = settings;
  const holdsState = volume ?? drafts.some(({ preset }) => PRESETS[preset].holdsState);
  const workload = withoutUndefined<Workload>({
    name,
    platform: isWindows ? 'windows' : undefined,
    ...(first as Service & Pick<Workload, 'markDraining'>),
    laterServices: later.length > 0 ? later : undefined,
    ...resolveAgents(settings, (agent) => timeoutAt([agent])),
    ...heartbeats,
    budget,
    onInstance: drainsOnInstance(settings),
    cluster: kind && resolveCluster(kind, settings, timeoutAt(['stop'])),
    // Two instances that ask at the same moment could both find it safe to stop.
    maxConcurrent:
      settings.maxConcurrent ??
      ((settings.services ?? [settings]).some(({ safeToStop }) => safeToStop) ? 1 : undefined),
    defaultResult: settings.defaultResult ?? (holdsState ? 'retain' : 'continue'),
    ...resolveLaunch(settings, first?.port),
    ...(volume && {
      volume: { snapshot: volume.snapshot ?? false, otherZone: volume.otherZone ?? 'refuse' },
      mount: withoutUndefined({ path: volume.mount, options: volume.options }),
      unmount: { timeoutSeconds: timeoutAt(['unmount']) },
    }),
    rebalance: settings.rebalance ?? 'ignore',
    maintenance: settings.maintenance ?? 'replace',
    breaker: breaker && {
      after: breaker.after ?? 3,
      stopRefresh: breaker.stopRefresh ?? true,
      pauseScaleIn: breaker.pauseScaleIn ?? false,
    },
    alertTopic: settings.alertTopic,
    settleSeconds: settings.settle,
    ...byTrafficKey((key) => idsOf(key, settings)),
    versionTag: settings.versionTag ?? 'Version',
  });
  if (read('launch', 'services', 'service', 'container', 'port')) problems.push(...launchProblems(settings, workload));
  return { workload, problems: [...problems, ...agentProblems(workload)] };
}
