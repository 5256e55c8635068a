/** What the suite needs of an implementation of the documents. */
import type { Machine } from '../../rehearsal/machine';
import type { Quirk } from '../../rehearsal/model/app';

/** A busy app stays so until the case finishes its work. When told to stop, it exits as soon as it is idle. */
export interface AppSetup {
  readonly busy?: true;
  readonly quirk?: Exclude<Quirk, 'crashes'>;
}

export interface Setup {
  /** As a user writes it, on top of `{ service: api, port: 8080 }`. A second service is the unit `db`, on port 8081. */
  readonly workload: Record<string, any>;
  /** One for each service, in their order. One idle app by default. */
  readonly apps?: readonly AppSetup[];
  readonly volume?: 'mounted' | 'attached';
  /** The keys whose actions fail. The workload gives each the command `false`. */
  readonly failing?: readonly ('checkpoint' | 'safeToStop' | 'setUp')[];
}

/** One instance. Consul and the log agents that its workload names are there, and healthy. */
export interface Subject {
  readonly platform?: 'windows';
  readonly machine: Required<Machine>;
  /** Resolves once a command has asked the first app for its count. */
  untilCounted(): Promise<void>;
  /** These two act on the first app. */
  finishWork(): Promise<void>;
  crash(): Promise<void>;
  /** For each service. */
  running(): boolean[];
  isMounted(): boolean;
}

export type Implementation = (setup: Setup, body: (subject: Subject) => Promise<void>) => Promise<void>;
