import { VOLUME_DEVICE } from '../../lambdas/core/protocol';
import { type Service, servicesOf, type Workload } from '../../lambdas/core/workload';
import { toMs } from '../meanings';
import { planLaunch } from '../plan';
import { assemble, type Library, readShellFile, startingPart, supervisorParts } from './assemble';
import { logAgents } from './log-agents';
import { type Part, requestPart, stepParts, variables } from './parts';
import { kebabCase, snakeCase } from './shell-text';

const VOLUME_FILES = ['library/volume', 'library/device'];

/** One workload's launch. `more` says how it reports. */
export function renderLaunchLibrary(workload: Workload, more: readonly Part[]): Library {
  const { setUp = [], ready, mount } = workload;
  const parts = [
    variables({
      services_reversed: servicesOf(workload)
        .map((_, index, all) => all.length - index)
        .join(' '),
      reports_items: false,
    }),
    ...stoppedLogAgentParts(workload),
    variables(
      {
        mount_path: mount?.path,
        mount_options: mount?.options,
        attached_as: VOLUME_DEVICE,
        boot_script: mount && renderBootScript(mount),
      },
      'library/launch',
      'library/attempt',
      'actions/http',
      ...(mount ? VOLUME_FILES : []),
    ),
    ...setUp.flatMap((step, index) => stepParts(`set_up_${index + 1}`, step)),
    ...stepParts('ready', ready),
    ...consulParts(workload),
    ...more,
  ];
  return assemble(workload, planLaunch(workload), parts, serviceParts, 'launch');
}

/** The script that a launch leaves on the instance, to mount the volume after a reboot. */
function renderBootScript({ path, options }: NonNullable<Workload['mount']>): string {
  const { lines = [] } = variables({ mount_path: path, mount_options: options, attached_as: VOLUME_DEVICE });
  return [...lines, ...[...VOLUME_FILES, 'boot/mount-volume'].map(readShellFile)].join('\n');
}

const serviceParts = (service: Service): Part[] => [...supervisorParts(service), startingPart(service)];

function stoppedLogAgentParts(workload: Workload): Part[] {
  const stopped = logAgents.filter(([key, agent]) => workload[key] && 'stoppedUnit' in agent);
  return [
    variables({ stopped_log_agents: stopped.map(([key]) => snakeCase(key)).join(' ') }),
    ...stopped.map(([key, agent]) =>
      variables(agent.resumeVariables?.(workload[key]!) ?? {}, `log-agents/${kebabCase(key)}/resume`),
    ),
  ];
}

function consulParts({ consul }: Workload): Part[] {
  const settings = variables({ consul_ms: toMs(consul?.timeoutSeconds), consul_unit: consul?.service });
  if (!consul) return [settings];
  return [
    settings,
    requestPart('maintenance', 'PUT', '/v1/agent/maintenance?enable=true&reason=asg-drain', consul),
    requestPart('join', 'PUT', '/v1/agent/maintenance?enable=false', consul),
  ];
}
