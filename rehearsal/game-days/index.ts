import { batch } from './batch';
import { caseStudy } from './case-study';
import type { GameDay } from './game-day';
import { queueWorker } from './queue-worker';
import { scaleIn } from './scale-in';

export const GAME_DAYS: Record<string, GameDay> = {
  'scale-in': scaleIn,
  'queue-worker': queueWorker,
  batch,
  'case-study': caseStudy,
};
