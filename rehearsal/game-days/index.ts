import { batch } from './batch';
import { caseStudy } from './case-study';
import { inCluster } from './cluster';
import type { GameDay } from './game-day';
import { launch } from './launch';
import { queueWorker } from './queue-worker';
import { refresh } from './refresh';
import { scaleIn } from './scale-in';
import { stateful } from './stateful';
import { TRIGGERS, TRIGGER_NAMES, type Trigger, type TriggerName } from './triggers';
import { warmPool } from './warm-pool';
import { windows } from './windows';

export interface Offer {
  /** What `--trigger` may name. The first is the default. */
  readonly triggers: readonly [TriggerName, ...TriggerName[]];
  readonly make: (trigger: Trigger) => GameDay;
}

const ANY = TRIGGER_NAMES as [TriggerName, ...TriggerName[]];
const only = (trigger: TriggerName, gameDay: GameDay): Offer => ({ triggers: [trigger], make: () => gameDay });

export const GAME_DAYS: Record<string, Offer> = {
  'scale-in': { triggers: ANY, make: scaleIn },
  'queue-worker': { triggers: ANY, make: queueWorker },
  batch: only('scale-in', batch),
  'case-study': { triggers: ANY, make: caseStudy },
  spot: only('spot', scaleIn(TRIGGERS.spot)),
  refresh: only('refresh', refresh),
  'warm-pool': only('scale-in', warmPool),
  launch: only('scale-in', launch),
  // A scale-in brings no new owner.
  stateful: { triggers: ['refresh', 'spot', 'rebalance', 'maintenance', 'lifetime', 'unhealthy'], make: stateful },
  ecs: { triggers: ANY, make: inCluster('ecs') },
  eks: { triggers: ANY, make: inCluster('eks') },
  windows: only('scale-in', windows),
};
