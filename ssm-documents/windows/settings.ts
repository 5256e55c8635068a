/** What the PowerShell is told of a workload: its plan, with each step's action and time. Times are milliseconds. */
import { isDeepStrictEqual } from 'node:util';
import { REBOOTED } from '../../lambdas/core/reboot';
import { type Action, type Probe, type Service, servicesOf, type Workload } from '../../lambdas/core/workload';
import { ANSWER_BYTES, counterOf, isHeldFromTheStart, readerOf, requestTarget, toMs, traitsOf } from '../meanings';
import { planDrain, planLaunch, type PlannedStep, suffixOf } from '../plan';

function actionSettings(action: Action, service: Service) {
  switch (action.kind) {
    case 'run':
      return { kind: action.kind, command: action.command, exitCodes: action.exitCodes ?? [0] };
    case 'stop':
      return action;
    case 'signal':
      throw new Error('Windows has no signals.');
    default: {
      const { kind, path, port = service.port, https, headerFiles = {} } = action;
      const headers = Object.entries(headerFiles).map(([name, file]) => ({ name, file }));
      return { kind, path: requestTarget(path), port, https, headers };
    }
  }
}

const stepSettings = (step: Probe | undefined, service: Service) =>
  step && { timeoutMs: toMs(step.timeoutSeconds), action: step.action && actionSettings(step.action, service) };

const probeSettings = (probe: Probe | undefined, service: Service, reader = readerOf(probe)) =>
  probe && {
    ...stepSettings(probe, service),
    field: probe.field,
    metric: probe.metric,
    answerBytes: ANSWER_BYTES[reader],
  };

const namesOf = ({ service, ports }: Service, index: number) => ({ suffix: suffixOf(index), service, ports });

/** What an inspection tells of an app's settings. Windows measures no silence, so it names none. */
const factsOf = (service: Service) => ({
  name: service.service ?? `port ${service.port}`,
  traits: traitsOf(service, 'windows'),
  stopMs: toMs(service.stop.timeoutSeconds),
  ports: service.ports?.join(' '),
});

function appSettings(service: Service, index: number) {
  const { activeWork, connections, items, lastCall } = service;
  return {
    ...namesOf(service, index),
    facts: factsOf(service),
    preset: service.preset,
    counter: counterOf(service),
    isHeldFromTheStart: isHeldFromTheStart(service),
    exitsWhenDrained: service.exitsWhenDrained,
    mayExitUnasked: service.mayExitUnasked,
    stopsAtFirstZero: activeWork.firstZero,
    intervalMs: toMs(activeWork.intervalSeconds),
    stallMs: toMs(service.stallLimitSeconds),
    progressField: activeWork.progress,
    connections: connections && {
      silenceMs: toMs(connections.silenceSeconds),
      sessionLimitMs: toMs(connections.sessionLimitSeconds),
      ignoredPeers: connections.ignoredPeers,
    },
    stopAdmission: stepSettings(service.stopAdmission, service),
    activeWork: probeSettings(activeWork, service),
    items: probeSettings(items, service, 'field'),
    itemsInCount: items && isDeepStrictEqual(items.action, activeWork.action),
    lastCall: stepSettings(lastCall, service),
    lastCallBeforeMs: toMs(lastCall?.beforeSeconds),
    safeToStop: stepSettings(service.safeToStop, service),
  };
}

const reservedMsOf = (steps: readonly PlannedStep[]) =>
  steps.reduce((ms, { reserveSeconds = 0 }) => ms + reserveSeconds * 1000, 0);

const identityOf = ({ name, kind, routine, serviceIndex }: PlannedStep) => ({ name, kind, routine, app: serviceIndex });

export function drainSettings(workload: Workload) {
  const services = servicesOf(workload);
  const plan = planDrain(workload);
  const steps = plan.map((planned, index) => {
    const service = services[planned.serviceIndex]!;
    // Only the steps that finish a drain have a key. The workload is its own first service.
    const step = planned.key ? (service[planned.key as keyof Service] as Service['stop']) : undefined;
    const finishing = step && {
      finishes: true,
      takesTimeLeft: step.takesTimeLeft,
      laterMs: reservedMsOf(plan.slice(index + 1)),
    };
    return { ...identityOf(planned), ...finishing, ...stepSettings(step, service) };
  });
  return {
    steps,
    reservedMs: reservedMsOf(plan),
    rebooted: REBOOTED,
    reportsItems: services.some(({ items }) => items),
    version: probeSettings(workload.version, workload),
    markDraining: stepSettings(workload.markDraining, workload),
    apps: services.map(appSettings),
  };
}

export function launchSettings(workload: Workload) {
  const setUps = new Map(workload.setUp?.map((step, index) => [`setUp${index + 1}`, step]));
  return {
    steps: planLaunch(workload).map((planned) => ({
      ...identityOf(planned),
      ...stepSettings(setUps.get(planned.key ?? ''), workload),
    })),
    ready: stepSettings(workload.ready, workload),
    apps: servicesOf(workload).map(namesOf),
  };
}
