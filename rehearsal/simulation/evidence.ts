/** What really happened in a run, arranged for the checkers. */
import type { DrainRecord } from '../../lambdas/core/record';
import type { Workload } from '../../lambdas/core/workload';
import type { LifecycleAction } from '../cloud';
import type { ModelInstance } from '../model/fleet';
import type { Scene } from './scene';

/** One lifecycle action of our hook, with the drain that served it, if any did. */
export interface Departure {
  readonly instance: ModelInstance;
  readonly action: LifecycleAction;
  readonly record?: DrainRecord;
  readonly workload: Workload;
  /** An earlier action on this instance ended with its retention. */
  readonly isRelease: boolean;
  readonly willReturn: boolean;
  /** The earliest at which its time for work can be up. */
  readonly timeUpAt: number;
}

export interface Evidence extends Scene {
  /** When the last effect of the storm was over. */
  readonly calmAt: number;
  /** What happened in the storm, and when. */
  readonly incidents: ReadonlyMap<string, number>;
  readonly records: readonly DrainRecord[];
  readonly departures: readonly Departure[];
  readonly stillRunning: readonly string[];
}

export async function gather(scene: Scene, story: Pick<Evidence, 'calmAt' | 'incidents'>): Promise<Evidence> {
  const { cloud, deployment, fleet, leavers, bystanders } = scene;
  const records = await deployment.records();
  const departures = [...leavers, ...bystanders].flatMap((instance) =>
    cloud.actions
      .filter(({ instanceId, hook }) => instanceId === instance.id && hook === deployment.hook)
      .map((action, index, all): Departure => {
        const until = all[index + 1]?.openedAt ?? Infinity;
        const record = records.find(
          ({ instanceId, startedAt, owner }) =>
            instanceId === instance.id && owner && startedAt >= action.openedAt && startedAt < until,
        );
        const workload = (record && fleet.workloadOf(record.plan.document)) ?? scene.workload;
        const isRelease = index > 0;
        const willReturn =
          instance.lifecycleStates.asOf(action.openedAt) === 'Warmed:Pending:Wait' || record?.mode === 'watch';
        const timeUpAt =
          action.openedAt +
          (isRelease ? 0 : Math.min(workload.budget.workSeconds, workload.stallLimitSeconds ?? Infinity) * 1000);
        return { instance, action, record, workload, isRelease, willReturn, timeUpAt };
      }),
  );
  const stillRunning = cloud.executions.filter(({ status }) => status === 'RUNNING').map(({ name }) => name);
  return { ...scene, ...story, records, departures, stillRunning };
}

/** Yields a sentence for each way in which the run broke the promise. */
export type Checker = (evidence: Evidence) => Iterable<string>;

export const wasDeadAt = ({ killedAt = Infinity }: ModelInstance, at: number) => killedAt <= at;
