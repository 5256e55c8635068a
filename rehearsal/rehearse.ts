import { parseWorkloads } from '../config';
import { injectFaults } from './faults';
import type { GameDay } from './game-days/game-day';
import { Fleet } from './model/fleet';
import { narrate } from './stage/narrate';
import { harmsIn, lossesOf, recordsOf, type DrainResult, type LaunchResult, type Losses } from './stage/result';
import { Stage, type LineKind } from './stage/stage';
import { synthesize } from './synthesize';

export type Side = 'with' | 'without';

export interface Moment {
  readonly at: number;
  readonly side: Side;
  readonly instanceId?: string;
  readonly text: string;
  readonly kind?: LineKind;
}

export interface RehearsalOptions {
  readonly compare?: boolean;
  /** Keys of `FAULTS`. */
  readonly faults?: readonly string[];
  /** Whether the user can reach the cloud, and so act on it. */
  readonly served?: boolean;
  /** Plays with models of the instances and their apps, which needs no Linux. */
  readonly modelled?: boolean;
}

export interface RehearsalResult extends Losses {
  /** Whether the instances were models, and so every figure is simulated. */
  readonly simulated: boolean;
  readonly drains: readonly DrainResult[];
  readonly launches: readonly LaunchResult[];
  readonly withoutCoordinator?: Losses;
  /** Set when work was cut, though every drain's record says that it went well. */
  readonly contradiction?: string;
  readonly unknowns?: GameDay['unknowns'];
}

/** A game day with the coordinator and, to compare, the same one without it at the same time. */
export class Rehearsal {
  readonly stage: Stage;
  readonly baseline?: Stage;

  constructor(
    private readonly gameDay: GameDay,
    { compare, faults = [], served = false, modelled }: RehearsalOptions,
    onMoment: (moment: Moment) => void,
  ) {
    const teller = (side: Side) => (text: string, instanceId?: string, kind?: LineKind) =>
      onMoment({ at: Date.now(), side, instanceId, text, kind });
    this.stage = new Stage(synthesize({ workloads: gameDay.workloads }), teller('with'));
    this.baseline = compare ? new Stage(undefined, teller('without')) : undefined;
    for (const stage of this.stages) {
      stage.platform = gameDay.platform;
      if (modelled) {
        stage.modelledIn = new Fleet(stage.cloud);
        stage.modelledIn.learn(parseWorkloads({ workloads: gameDay.workloads }));
      }
      narrate(stage);
      injectFaults(stage, faults, served);
    }
  }

  private get stages(): Stage[] {
    return this.baseline ? [this.stage, this.baseline] : [this.stage];
  }

  async play(): Promise<RehearsalResult> {
    await Promise.all(this.stages.map((stage) => this.gameDay.play(stage)));
    const records = await recordsOf(this.stage);
    const losses = lossesOf(this.stage);
    return {
      contradiction: contradictionIn(losses, records.drains),
      simulated: this.stage.modelledIn !== undefined,
      ...losses,
      ...records,
      withoutCoordinator: this.baseline && lossesOf(this.baseline),
      unknowns: this.gameDay.unknowns,
    };
  }

  async close() {
    await Promise.all(this.stages.map((stage) => stage.close()));
  }
}

export function contradictionIn(losses: Losses, drains: readonly Pick<DrainResult, 'outcome'>[]): string | undefined {
  const harms = harmsIn(losses);
  const outcomes = drains.map(({ outcome }) => outcome).filter((outcome) => outcome !== 'skipped');
  if (harms.length === 0 || outcomes.length === 0 || outcomes.some((outcome) => outcome !== 'drained'))
    return undefined;
  return `Work was cut, though the record says drained: ${harms.join(', ')}.`;
}

/** The record names only the first step that went wrong, so the later ones are looked at too. */
const wasSavedAtDeadline = ({ outcome, steps }: DrainResult) =>
  outcome === 'deadline' &&
  steps.every(({ status }) => status !== 'failed') &&
  ['Checkpoint', 'Stop'].every((name) => steps.some((step) => step.name === name && step.status === 'ok'));

export function isGood(result: RehearsalResult, gameDay: Pick<GameDay, 'plansForDeadline'>) {
  const { drains, launches } = result;
  const wentAsPlanned = (drain: DrainResult) =>
    drain.outcome === 'drained' ||
    drain.outcome === 'skipped' ||
    (gameDay.plansForDeadline && wasSavedAtDeadline(drain));
  return (
    harmsIn(result).length === 0 &&
    launches.every(({ status, outcome }) => status !== 'open' && (outcome === 'ready' || outcome === 'skipped')) &&
    drains.length > 0 &&
    drains.every((drain) => drain.status !== 'open' && wentAsPlanned(drain))
  );
}
