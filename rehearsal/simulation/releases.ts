import type { WorkloadProps } from '../../lambdas/core/config';
import { releaseOf, type Release } from '../model/fleet';
import { CLUSTER } from './clusters';
import { Dice } from './dice';

/** Synthesizing takes as long as several runs, so runs share this many configurations. */
export const RELEASES = 8;
const WORKLOAD_NAMES = ['a', 'b', 'c', 'd', 'e', 'f', 'ecs', 'eks'];

export const CLOUD_MAP_SERVICE = 'srv-app';

const releases = new Map<number, Release>();

const PRESETS = ['http', 'http', 'spring-boot', 'queue-worker', 'batch', 'stateful'] as const;

function drawWorkload(dice: Dice, name: string): WorkloadProps {
  return {
    deadline: `${dice.pick([45, 45, 60, 60, 90, 120, 200, 400])}s`,
    defaultResult: dice.pick(['continue', 'abandon', 'retain'] as const),
    heartbeatTimeout: dice.sometimes(0.3, () => dice.pick(['40s', '80s', '150s'])),
    settle: dice.sometimes(0.6, () => `${dice.between(0, 10)}s`),
    flushLogs: dice.sometimes(0.2, () => ({ run: 'flush' })),
    launch: dice.sometimes(0.25, () => ({ deadline: '90s' })),
    rebalance: dice.pick(['ignore', 'replace'] as const),
    maxConcurrent: dice.sometimes(0.15, () => 1),
    // A deploy can change much, but not what the instances run.
    ...(name === 'ecs' || name === 'eks' ? { preset: name, cluster: CLUSTER } : drawApp(dice)),
  };
}

function drawApp(dice: Dice): WorkloadProps {
  const preset = dice.pick(PRESETS);
  const hasEndpoints = !['queue-worker', 'batch'].includes(preset) || dice.chance(0.5);
  return {
    preset,
    service: 'app',
    port: hasEndpoints ? 8080 : undefined,
    stallLimit: dice.sometimes(preset === 'batch' && hasEndpoints ? 0.5 : 0, () => '15s'),
    cloudMapServices: dice.sometimes(0.15, () => [CLOUD_MAP_SERVICE]),
    stopAdmission: dice.sometimes(hasEndpoints ? 0.7 : 0, () => ({ post: '/drain' })),
    checkpoint: dice.sometimes(0.2, () => ({ run: 'save' })),
    ...(preset === 'stateful' && {
      activeWork: { get: '/active' },
      volume: { mount: '/data', snapshot: dice.chance(0.5), otherZone: dice.pick(['refuse', 'restore'] as const) },
    }),
  };
}

/** Each has most of the workload names, so that a deploy from one to another changes some and removes some. */
export function release(index: number): Release {
  if (!releases.has(index)) {
    const dice = new Dice(index);
    const names = WORKLOAD_NAMES.filter((_, position) => position !== index % WORKLOAD_NAMES.length);
    releases.set(
      index,
      releaseOf({ workloads: Object.fromEntries(names.map((name) => [name, drawWorkload(dice, name)])) }),
    );
  }
  return releases.get(index)!;
}
