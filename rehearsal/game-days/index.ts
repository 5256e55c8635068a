import type { GameDay } from './game-day';
import { scaleIn } from './scale-in';

export const GAME_DAYS: Record<string, GameDay> = { 'scale-in': scaleIn };
