/** What a drain does with each kind of pod. */
import { SIGKILL_EXIT } from '../cluster';

export interface Pod {
  readonly metadata: {
    readonly name: string;
    readonly namespace: string;
    readonly uid: string;
    readonly deletionTimestamp?: string;
    readonly annotations?: Record<string, string>;
    readonly ownerReferences?: { readonly kind: string; readonly controller?: boolean }[];
  };
  readonly spec: {
    readonly priority?: number;
    readonly terminationGracePeriodSeconds?: number;
    readonly volumes?: { readonly persistentVolumeClaim?: { readonly claimName: string } }[];
  };
  readonly status?: {
    readonly phase?: string;
    readonly containerStatuses?: { readonly state?: { readonly terminated?: { readonly exitCode: number } } }[];
  };
}

/** The priority of system-cluster-critical. system-node-critical is above it. */
const CRITICAL = 2_000_000_000;

const controllerOf = ({ metadata }: Pod) => metadata.ownerReferences?.find(({ controller }) => controller)?.kind;

export const nameOf = ({ metadata }: Pod) => `${metadata.namespace}/${metadata.name}`;
export const claimsOf = ({ spec }: Pod) =>
  spec.volumes?.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []) ?? [];
export const isFinished = ({ status }: Pod) => status?.phase === 'Succeeded' || status?.phase === 'Failed';
export const isStopping = ({ metadata }: Pod) => metadata.deletionTimestamp !== undefined;
export const wasKilled = (pod: Pod) =>
  isStopping(pod) && !!pod.status?.containerStatuses?.some(({ state }) => state?.terminated?.exitCode === SIGKILL_EXIT);
export const isCritical = ({ spec }: Pod) => (spec.priority ?? 0) >= CRITICAL;

/** It belongs to the node, and would only come back. */
export const isFixture = (pod: Pod) =>
  controllerOf(pod) === 'DaemonSet' || 'kubernetes.io/config.mirror' in (pod.metadata.annotations ?? {});

/** Evicting would lose its work, or have it done twice. So it may run until the time is up. */
export function reasonToWait(pod: Pod): string | undefined {
  const controller = controllerOf(pod);
  if (controller === 'Job') return `pod ${nameOf(pod)} runs a Job, which may finish`;
  return controller ? undefined : `pod ${nameOf(pod)} has no controller to start it elsewhere`;
}
