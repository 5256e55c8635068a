import { InvalidArgumentError } from 'commander';
import type { DrainCoordinatorProps } from '../../infra/coordinator';
import type { Stage } from '../stage/stage';

/** A story with real processes, or with models of them. It is played the same way with the coordinator and without. */
export interface GameDay {
  /** What happens, and on which scale of time. */
  readonly summary: string;
  readonly workloads: DrainCoordinatorProps['workloads'];
  /** Of the instances that are there from the start. With real processes, Windows needs pwsh. */
  readonly platform?: 'windows';
  /** Whether work is meant to outlast the deadline, and to be saved by the checkpoint. */
  readonly plansForDeadline?: boolean;
  /** Where a host may do otherwise than the stand-ins, a sentence each. */
  readonly unknowns?: readonly string[];
  /** Ends when every request and job has had its chance to finish. */
  play(stage: Stage): Promise<void>;
}

/** The user's app, or what was asked of it, does not allow a rehearsal. */
export class CannotRehearse extends InvalidArgumentError {}
