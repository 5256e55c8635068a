import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PACKAGE_ROOT } from '../lambdas/core/package-root';
import { type Service, servicesOf, type Workload } from '../lambdas/core/workload';
import { type Part, probeParts, requestPart, stepParts, toMs, variables } from './parts';
import { compact } from './shell-text';
import { stepsOf, suffixOf } from './steps';

const COMMON_FILES = ['library/time', 'library/order', 'library/step', 'library/samples', 'library/unit'];
/** DefaultTimeoutStopSec. */
const SYSTEMD_STOP_SECONDS = 90;

/** The shell library of one workload: its settings, and only the files that they need. */
export function renderLibrary(workload: Workload): string {
  const steps = stepsOf(workload);
  const services = servicesOf(workload);
  const parts: Part[] = [
    variables(
      {
        steps: steps.map(({ name }) => name).join(' '),
        services: services.map((_, index) => index + 1).join(' '),
        deadline_seconds: workload.deadlineSeconds,
        reports_items: services.some(({ items }) => items),
      },
      ...COMMON_FILES,
      ...steps.map(({ file }) => `steps/${file}`),
    ),
    ...stepParts('mark_draining', workload.markDraining),
    ...stepParts('flush_logs', workload.flushLogs),
    ...probeParts('version', workload.version),
    ...agentParts(workload),
    ...services.flatMap((service, index) => [
      { lines: [`use_service_${index + 1}() {`] },
      variables({ suffix: suffixOf(index) }),
      ...serviceParts(service),
      { lines: ['}'] },
    ]),
  ];
  const files = new Set(parts.flatMap((part) => part.files ?? []));
  return [
    ...parts.flatMap((part) => part.lines ?? []),
    ...[...files].map((file) => compact(readFileSync(join(PACKAGE_ROOT, 'ssm-documents', `${file}.sh`), 'utf8'))),
  ].join('\n');
}

const when = (condition: unknown, ...files: string[]): Part => (condition ? { files } : {});

function serviceParts(service: Service): Part[] {
  const { container, stopAdmission, activeWork, exitsWhenDrained, stallLimitSeconds, lastCall, items, stop } = service;
  const supervisor = container ? 'docker' : service.service && 'systemd';
  const counter = activeWork.exit ? 'units' : activeWork.action ? 'answer' : 'connections';
  const isPattern = /[*?[]/.test(service.service ?? '');
  // Reloading systemd takes time, which an app that ends only by systemd's own stop, and quickly, need not spend.
  const holdsUnit = Boolean(
    stopAdmission.action ?? stop.action ?? exitsWhenDrained ?? stop.timeoutSeconds >= SYSTEMD_STOP_SECONDS,
  );
  return [
    variables(
      {
        supervisor,
        service: container ?? service.service,
        is_pattern: isPattern,
        holds_unit: supervisor && holdsUnit,
        exits_when_drained: exitsWhenDrained,
        port: service.port,
        counter,
        interval_ms: toMs(activeWork.intervalSeconds),
        stall_ms: toMs(stallLimitSeconds),
        progress_field: activeWork.progress,
        last_call_before_ms: toMs(lastCall?.beforeSeconds),
        items_in_count: items && isDeepStrictEqual(items.action, activeWork.action),
      },
      `probes/count-${counter}`,
    ),
    when(supervisor, `supervisors/${supervisor}`),
    when(supervisor === 'systemd' && holdsUnit, 'supervisors/systemd-hold'),
    when(isPattern, 'supervisors/systemd-pattern'),
    when(stallLimitSeconds, 'probes/stall'),
    when(items ?? (stallLimitSeconds && activeWork.progress), 'probes/ask', 'probes/json'),
    when(items, 'probes/items'),
    ...stepParts('stop_admission', stopAdmission),
    ...probeParts('active_work', activeWork),
    ...stepParts('last_call', lastCall),
    ...stepParts('items', items, true),
    ...(service.checkpoint ? stepParts('checkpoint', service.checkpoint) : []),
    ...stepParts('stop', stop),
    ...(service.afterStop ? stepParts('after_stop', service.afterStop) : []),
  ];
}

function agentParts({ consul, fluentBit, cloudWatchAgent }: Workload): Part[] {
  const parts = [
    variables({ consul_settle_ms: toMs(consul?.settleSeconds), fluent_bit_ms: toMs(fluentBit?.timeoutSeconds) }),
  ];
  if (consul) {
    parts.push(
      variables({ consul_ms: toMs(consul.timeoutSeconds) }),
      requestPart('maintenance', 'PUT', '/v1/agent/maintenance?enable=true&reason=asg-drain', consul),
      requestPart('leave', 'PUT', '/v1/agent/leave', consul),
    );
  }
  if (fluentBit) {
    const values = { fluent_bit_unit: fluentBit.service, fluent_bit_settle_ms: toMs(fluentBit.settleSeconds) };
    parts.push(
      variables(values, 'probes/ask', 'probes/json', 'probes/metric'),
      requestPart('backlog', 'GET', '/api/v1/storage', fluentBit),
      requestPart('drops', 'GET', '/api/v1/metrics/prometheus', fluentBit),
    );
  }
  if (cloudWatchAgent) {
    parts.push(
      variables({
        cloud_watch_ms: toMs(cloudWatchAgent.timeoutSeconds),
        cloud_watch_files: cloudWatchAgent.files.join('\n'),
        cloud_watch_state: cloudWatchAgent.stateDirectory,
      }),
    );
  }
  return parts;
}
