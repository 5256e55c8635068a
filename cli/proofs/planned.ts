/** How each app of a workload will be proved idle, in one sentence. */
import { spellDuration } from '../../lambdas/core/duration';
import { kindNamed } from '../../lambdas/clusters';
import { type ActiveWork, type Service, servicesOf, type Workload } from '../../lambdas/core/workload';

export interface PlannedProof {
  /** The unit, container or cluster. */
  readonly name: string;
  readonly sentence: string;
}

function countOf({ action, field, metric }: ActiveWork): string {
  const source = action && 'path' in action ? `${action.kind.toUpperCase()} ${action.path}` : 'its activeWork command';
  if (metric) return `the metric ${metric} from ${source}`;
  return field ? `the field ${field} from ${source}` : `the answer of ${source}`;
}

function conditionOf({ activeWork, connections, ports, stopAdmission }: Service, isWindows: boolean): string {
  const where = ports ? `${ports.length > 1 ? 'ports' : 'port'} ${ports.join(', ')}` : 'its listeners';
  if (activeWork.exit) {
    const told = stopAdmission.action?.kind === 'stop' ? 'it is told to stop' : 'stopAdmission';
    const awaited = isWindows ? `connections on ${where} have closed` : `requests on ${where} are answered`;
    const first = connections && stopAdmission.action?.kind === 'stop' ? `${awaited} and ` : '';
    return `is idle when it exits cleanly, after ${first}${told}`;
  }
  if (activeWork.firstZero)
    return `is stopped the first time that ${countOf(activeWork)} is 0, though nothing keeps it from taking new work`;
  if (activeWork.action)
    return `is idle when ${countOf(activeWork)} is 0${stopAdmission.action ? ', after it is told to take no new work' : ''}`;
  if (!connections) return 'has no count and its connections are not waited for, so its clean stop is the proof';

  const { silenceSeconds, sessionLimitSeconds } = connections;
  const limit =
    sessionLimitSeconds === undefined ? '' : `, or reached the sessionLimit of ${spellDuration(sessionLimitSeconds)}`;
  if (isWindows) return `is idle when every connection on ${where} has closed${limit}`;
  return (
    `is idle when every request on ${where} is answered and every connection has closed or been silent for ` +
    `${spellDuration(silenceSeconds)}${limit}${ports ? '' : '; if it has no listener, its clean exit is the proof'}`
  );
}

export function plannedProofs(workload: Workload): PlannedProof[] {
  const { cluster } = workload;
  if (cluster) {
    const { work, awaitedWork = work } = kindNamed(cluster.kind);
    const sentence = `An instance is idle when the cluster ${cluster.name} reports that its ${awaitedWork} have ended.`;
    return [{ name: cluster.name, sentence }];
  }
  return servicesOf(workload).map((service) => {
    const name = service.service ?? service.container ?? workload.name;
    return { name, sentence: `${name} ${conditionOf(service, workload.platform === 'windows')}.` };
  });
}
