import { isoTime } from '../service';
import { type Run, Scheduled } from '../scheduler/work';
import type { ClusterOptions } from '../scheduler/cluster';
import type { World } from '../world';
import type { Claim } from './claims';
import type { Instance } from '../ec2/instance';
import type { KubeNode, Toleration } from './node';
import type { KubeObject, Store } from './store';

export interface PodOptions {
  /** Also the value of its `app` label. */
  readonly name: string;
  readonly run: Run;
  readonly namespace?: string;
  /** 30 by default. It includes the preStop hook. */
  readonly graceSeconds?: number;
  readonly preStopSeconds?: number;
  readonly priority?: number;
  readonly emptyDir?: boolean;
  readonly annotations?: Record<string, string>;
  readonly labels?: Record<string, string>;
  readonly tolerations?: readonly Toleration[];
  /** Its spec names this instance's node, so no scheduler is asked and no cordon keeps it away. */
  readonly pinnedTo?: Instance;
  /** By default `Never` under a Job or a custom controller, and else `Always`. No container is restarted here. */
  readonly restartPolicy?: 'Always' | 'OnFailure' | 'Never';
  /** Its container waits for ever with this reason, such as `ImagePullBackOff`. */
  readonly startFault?: string;
  /** They keep its object, once it is deleted, until `removeFinalizers`. */
  readonly finalizers?: readonly string[];
  /** It mounts an EFS claim. */
  readonly sharedVolume?: boolean;
}

/** A mirror pod is owned by its node. `Runner` stands for any custom controller, such as a CI system's. */
export type Owner = 'ReplicaSet' | 'DaemonSet' | 'Job' | 'Node' | 'Runner';

/** What a pod needs of its cluster. */
interface PodCluster {
  readonly world: World;
  readonly store: Store;
  readonly options: ClusterOptions;
  detachLater(pod: Pod): void;
  react(): void;
}

const API_VERSIONS = {
  ReplicaSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  Job: 'batch/v1',
  Node: 'v1',
  Runner: 'example.com/v1',
};
const PRIORITY_CLASSES: Record<number, string> = {
  2_000_000_000: 'system-cluster-critical',
  2_000_001_000: 'system-node-critical',
};
/** The kubelet always leaves this long between SIGTERM and SIGKILL. */
const MINIMUM_GRACE_SECONDS = 2;

export class Pod extends Scheduled {
  readonly uid = this.world.uuid();
  readonly name: string;
  readonly namespace: string;
  node?: KubeNode;
  /** When it left the API server. */
  goneAt?: number;
  /** The grace period that it was evicted with. */
  deletion?: { readonly by: string; readonly graceSeconds: number; readonly endsAt: number };
  private readonly createdAt = Date.now();
  boundAt?: number;
  private finalizers?: readonly string[];
  /** Its status when the kubelet last reached the API server. */
  private reported: KubeObject['status'] = {};
  private isOrphan = false;

  constructor(
    private readonly cluster: PodCluster,
    readonly options: PodOptions,
    readonly owner?: Owner,
    readonly claim?: Claim,
  ) {
    super(cluster.world, (cluster.options.lateTrafficSeconds ?? 3) * 1000);
    this.name = owner ? `${options.name}-${cluster.world.serial(5)}` : options.name;
    this.namespace = options.namespace ?? 'default';
    this.finalizers = options.finalizers;
  }

  get phase(): string {
    if (this.exitCode !== undefined) return this.exitCode === 0 ? 'Succeeded' : 'Failed';
    if (this.options.startFault) return this.endedAt === undefined ? 'Pending' : 'Failed';
    return this.node ? 'Running' : 'Pending';
  }

  bind(node: KubeNode): void {
    this.node = node;
    this.boundAt = Date.now();
    if (this.claim?.zone) node.setVolume(this.claim.volumeId, 'attached');
    if (!this.options.startFault) return this.start(node.instance, this.options.run);
    this.instance = node.instance;
    this.changed();
  }

  /** A later eviction can only shorten the grace period. */
  evict(by: string, graceSeconds = this.options.graceSeconds ?? 30): void {
    if (this.deletion && this.deletion.graceSeconds <= graceSeconds) return;
    this.deletion = { by, graceSeconds, endsAt: (this.stop?.at ?? Date.now()) + graceSeconds * 1000 };
    this.catchUp();
  }

  /** The kubelet, if it is in touch, acts on the pod's deletion and reports its status. */
  catchUp(): void {
    if (!this.deletion || this.node?.isInTouch === false) return this.changed();
    const { by, graceSeconds } = this.deletion;
    const preStopSeconds = Math.min(this.options.preStopSeconds ?? 0, graceSeconds);
    const killSeconds = Math.max(graceSeconds, preStopSeconds + MINIMUM_GRACE_SECONDS);
    this.requestStop(by, 'Evicted', preStopSeconds * 1000, killSeconds * 1000);
  }

  /** As `kubectl delete --force`: the object goes at once, while the process still runs. */
  forceDelete(by = 'user'): void {
    this.evict(by, 0);
  }

  removeFinalizers(): void {
    this.finalizers = undefined;
    this.changed();
  }

  /** The garbage collector fails and deletes the pod of a deleted node. Its containers keep their last status. */
  collect(): void {
    this.isOrphan = true;
    this.deletion = { by: 'scheduler', graceSeconds: 0, endsAt: Date.now() };
    if (this.reported.phase !== 'Succeeded') this.reported = { ...this.reported, phase: 'Failed' };
    this.changed();
  }

  /** Only the kubelet can say that a pod has ended, so the pods of a silent node stay as they were. */
  changed(): void {
    const isReported = !this.isOrphan && (this.node?.isInTouch ?? true);
    if (isReported) this.reported = this.status();
    const staysWhenFinished = !this.stop && !this.deletion && (this.owner === undefined || this.runsOnce);
    const isOver = isReported && this.endedAt !== undefined && !staysWhenFinished;
    if (this.goneAt === undefined) {
      const object = this.cluster.store.put('pods', this.describe());
      if ((isOver || this.deletion?.graceSeconds === 0) && !this.finalizers?.length) {
        this.goneAt = Date.now();
        this.cluster.store.put('pods', object, true);
      }
    }
    if (this.endedAt !== undefined) this.cluster.detachLater(this);
    this.cluster.react();
  }

  private get runsOnce(): boolean {
    return this.owner === 'Job' || this.owner === 'Runner';
  }

  private containerState(): object {
    const { exitCode, endedAt, options } = this;
    if (endedAt === undefined)
      return options.startFault ? { waiting: { reason: options.startFault } } : { running: {} };
    // What the kubelet writes for a container that never ran.
    if (options.startFault)
      return { terminated: { exitCode: 137, reason: 'ContainerStatusUnknown', finishedAt: null } };
    return { terminated: { exitCode, reason: exitCode ? 'Error' : 'Completed', finishedAt: isoTime(endedAt) } };
  }

  private status(): KubeObject['status'] {
    const { phase, boundAt } = this;
    if (boundAt === undefined)
      return { phase, conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
    const ready = this.readyAt !== undefined && this.endedAt === undefined;
    return {
      phase,
      startTime: isoTime(boundAt),
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
      containerStatuses: [{ name: this.options.name, ready, state: this.containerState() }],
    };
  }

  private describe(): KubeObject {
    const { name, namespace, uid, owner, claim, deletion, finalizers } = this;
    const { name: app, graceSeconds = 30, priority = 0, emptyDir, annotations, labels, tolerations } = this.options;
    const ownerName = owner === 'Node' ? this.node?.name : app;
    return {
      metadata: {
        name,
        namespace,
        uid,
        creationTimestamp: isoTime(this.createdAt),
        labels: { app, ...labels },
        finalizers,
        annotations: owner === 'Node' ? { ...annotations, 'kubernetes.io/config.mirror': uid } : annotations,
        ownerReferences: owner && [{ apiVersion: API_VERSIONS[owner], kind: owner, name: ownerName, controller: true }],
        deletionTimestamp: deletion && isoTime(deletion.endsAt),
        deletionGracePeriodSeconds: deletion?.graceSeconds,
      },
      spec: {
        nodeName: this.node?.name,
        containers: [{ name: app }],
        terminationGracePeriodSeconds: graceSeconds,
        restartPolicy: this.options.restartPolicy ?? (this.runsOnce ? 'Never' : 'Always'),
        tolerations,
        priority,
        priorityClassName: PRIORITY_CLASSES[priority],
        volumes: [
          ...(emptyDir ? [{ name: 'scratch', emptyDir: {} }] : []),
          ...(claim ? [{ name: 'data', persistentVolumeClaim: { claimName: claim.name } }] : []),
        ],
      },
      status: this.reported,
    };
  }
}
