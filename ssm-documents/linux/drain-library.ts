import { isDeepStrictEqual } from 'node:util';
import { type Service, servicesOf, type Workload } from '../../lambdas/core/workload';
import { ANSWER_BYTES, counterOf, isHeldFromTheStart, toMs, traitsOf } from '../meanings';
import { planDrain } from '../plan';
import { stepKeysOf } from '../steps';
import { assemble, isPattern, type Library, supervisorOf, supervisorParts } from './assemble';
import { logAgents } from './log-agents';
import { type Part, probeParts, requestPart, stepParts, variables, when } from './parts';
import { snakeCase } from './shell-text';

const DRAIN_FILES = ['samples', 'finishing', 'inspect', 'observe', 'sockets', 'exits'].map((name) => `library/${name}`);
const CONNECTION_FILES = ['listeners', 'judge', 'udp', 'http2'].map((name) => `connections/${name}`);

/** One workload's drain: its settings, and only the files that they need. `more` says how it reports. */
export function renderDrainLibrary(workload: Workload, more: readonly Part[]): Library {
  const steps = planDrain(workload);
  const parts = [
    variables(
      {
        reports_items: servicesOf(workload).some(({ items }) => items),
        reserves: steps
          .flatMap(({ name, reserveSeconds }) => (reserveSeconds ? `${name}:${toMs(reserveSeconds)}` : []))
          .join(' '),
      },
      ...DRAIN_FILES,
    ),
    ...stepParts('mark_draining', workload.markDraining),
    ...stepParts('flush_logs', workload.flushLogs),
    ...probeParts('version', workload.version),
    variables({ consul_settle_ms: toMs(workload.consul?.settleSeconds) }),
    ...logAgents.map(([key, agent]) => variables(agent.prepareVariables?.(workload[key]) ?? {})),
    ...consulParts(workload),
    ...logAgents.flatMap(([key, agent]) => (workload[key] ? agent.parts(workload[key]) : [])),
    variables({ mount_path: workload.mount?.path }),
    workload.mount ? variables({ unmount_ms: toMs(workload.unmount?.timeoutSeconds) }, 'library/volume') : {},
    ...more,
  ];
  return assemble(workload, steps, parts, serviceParts, 'steps');
}

function connectionParts({ connections, ports = [], activeWork }: Service): Part[] {
  return [
    variables({
      ports: ports.join(' '),
      silence_ms: toMs(connections?.silenceSeconds),
      session_limit_ms: toMs(connections?.sessionLimitSeconds),
      ignored_peers: connections?.ignoredPeers.join(' '),
    }),
    when(connections, 'probes/count-connections', ...CONNECTION_FILES),
    when(connections && activeWork.exit, 'connections/server-exit'),
  ];
}

function serviceParts(service: Service): Part[] {
  const { activeWork, exitsWhenDrained, stallLimitSeconds, lastCall, items, stop } = service;
  const supervisor = supervisorOf(service);
  const counter = counterOf(service);
  const actionKeys = stepKeysOf({ of: 'service' }).filter((key) => key !== 'activeWork' && key !== 'items');
  return [
    ...supervisorParts(service),
    ...connectionParts(service),
    variables(
      {
        preset: service.preset,
        holds_unit: supervisor && isHeldFromTheStart(service),
        pulls_work: service.pullsWork,
        exits_when_drained: exitsWhenDrained,
        may_exit_unasked: service.mayExitUnasked,
        stops_at_first_zero: activeWork.firstZero,
        checkpoint_takes_time_left: service.checkpoint?.takesTimeLeft,
        stop_takes_time_left: stop.takesTimeLeft,
        counter,
        traits: traitsOf(service, supervisor),
        interval_ms: toMs(activeWork.intervalSeconds),
        stall_ms: toMs(stallLimitSeconds),
        progress_field: activeWork.progress,
        last_call_before_ms: toMs(lastCall?.beforeSeconds),
        items_in_count: items && isDeepStrictEqual(items.action, activeWork.action),
      },
      `probes/count-${counter}`,
    ),
    when(supervisor, `supervisors/${supervisor}-drain`, 'library/signals', 'library/stopping', 'library/stop-unit'),
    when(isPattern(service), 'supervisors/systemd-pattern'),
    when(stallLimitSeconds, 'probes/stall'),
    when(items ?? (stallLimitSeconds && activeWork.progress), 'probes/ask', 'probes/json'),
    when(items, 'probes/items'),
    ...probeParts('active_work', activeWork),
    ...stepParts('items', items, ANSWER_BYTES.field),
    ...actionKeys.flatMap((key) => stepParts(snakeCase(key), service[key])),
  ];
}

function consulParts({ consul }: Workload): Part[] {
  if (!consul) return [];
  return [
    variables({ consul_ms: toMs(consul.timeoutSeconds) }),
    requestPart('maintenance', 'PUT', '/v1/agent/maintenance?enable=true&reason=asg-drain', consul),
    requestPart('leave', 'PUT', '/v1/agent/leave', consul),
  ];
}
