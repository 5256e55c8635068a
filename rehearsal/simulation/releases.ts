import type { WorkloadProps } from '../../lambdas/core/config';
import { releaseOf, type Release } from '../model/fleet';
import { Dice } from './dice';

/** Synthesizing takes as long as several runs, so runs share this many configurations. */
export const RELEASES = 8;
export const WORKLOAD_NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];

export const CLOUD_MAP_SERVICE = 'srv-app';

const releases = new Map<number, Release>();

function drawWorkload(dice: Dice): WorkloadProps {
  const deadline = dice.pick([45, 45, 60, 60, 90, 120, 200, 400]);
  const preset = dice.pick(['http', 'http', 'spring-boot', 'queue-worker', 'batch', 'stateful'] as const);
  const hasEndpoints = !['queue-worker', 'batch'].includes(preset) || dice.chance(0.5);
  return {
    preset,
    service: 'app',
    port: hasEndpoints ? 8080 : undefined,
    stallLimit: dice.sometimes(preset === 'batch' && hasEndpoints ? 0.5 : 0, () => '15s'),
    ...(preset === 'stateful' && {
      activeWork: { get: '/active' },
      volume: { mount: '/data', snapshot: dice.chance(0.5), otherZone: dice.pick(['refuse', 'restore'] as const) },
    }),
    launch: dice.sometimes(0.25, () => ({ deadline: '90s' })),
    rebalance: dice.pick(['ignore', 'replace'] as const),
    cloudMapServices: dice.sometimes(0.15, () => [CLOUD_MAP_SERVICE]),
    deadline: `${deadline}s`,
    defaultResult: dice.pick(['continue', 'abandon', 'retain'] as const),
    heartbeatTimeout: dice.sometimes(0.3, () => dice.pick(['40s', '80s', '150s'])),
    settle: dice.sometimes(0.6, () => `${dice.between(0, 10)}s`),
    stopAdmission: dice.sometimes(hasEndpoints ? 0.7 : 0, () => ({ post: '/drain' })),
    checkpoint: dice.sometimes(0.2, () => ({ run: 'save' })),
    flushLogs: dice.sometimes(0.2, () => ({ run: 'flush' })),
  };
}

/** Each has most of the workload names, so that a deploy from one to another changes some and removes some. */
export function release(index: number): Release {
  if (!releases.has(index)) {
    const dice = new Dice(index);
    const names = WORKLOAD_NAMES.filter((_, position) => position !== index % WORKLOAD_NAMES.length);
    releases.set(index, releaseOf({ workloads: Object.fromEntries(names.map((name) => [name, drawWorkload(dice)])) }));
  }
  return releases.get(index)!;
}
