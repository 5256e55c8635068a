import type { ClusterPolicy } from '../core/workload';
import type { Runtime } from '../runtime';
import type { Cluster } from './cluster';

// Loaded on first use, so that a stack without clusters does not pay for their clients.
const KINDS: Record<ClusterPolicy['kind'], (runtime: Runtime, name: string) => Promise<Cluster>> = {
  ecs: async (runtime, name) => (await import('./ecs/index.js')).ecsCluster(runtime, name),
  eks: async (runtime, name) => (await import('./eks/index.js')).eksCluster(runtime, name),
};

export function clustersOf(runtime: Runtime) {
  const known = new Map<string, Promise<Cluster>>();
  return ({ kind, name }: ClusterPolicy): Promise<Cluster> => {
    const key = `${kind} ${name}`;
    if (!known.has(key)) known.set(key, KINDS[kind](runtime, name));
    return known.get(key)!;
  };
}
