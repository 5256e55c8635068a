import type { Ownership } from '../aws/owners';
import type { Volume } from '../aws/volumes';
import { isRetained } from '../core/lifecycle';
import type { Context } from './context';

export interface Standing {
  readonly volume: Volume;
  /** `coming`: its owner is on its way out, or it is still being created. */
  readonly is: 'ours' | 'free' | 'coming' | 'taken';
  readonly why?: string;
  readonly retained?: boolean;
}

/** EC2's reads can lag behind an attachment by seconds. */
const STALE_MS = 30_000;

/** A volume is free only when its last owner is fenced: seen to have lost it, or confirmed terminated. */
export async function standingOf(
  context: Context,
  volume: Volume,
  ownership: Ownership | undefined,
  self: string,
): Promise<Standing> {
  const holder = volume.attachment?.instanceId ?? ownership?.instanceId;
  if (holder === self) return { volume, is: 'ours' };
  if (!holder) return { volume, is: volume.state === 'available' ? 'free' : 'coming', why: `is ${volume.state}` };

  if (volume.state === 'available') {
    const detached = Date.now() - (ownership?.attachedAt ?? Infinity) > STALE_MS;
    if (detached || (await context.instances.describe(holder)).state === 'terminated') return { volume, is: 'free' };
  }
  const state = (await context.groups.membership(holder))?.state ?? 'in no group';
  const staying = ['InService', 'Standby', 'Pending:Wait', 'Pending:Proceed'].includes(state);
  const retained = isRetained(state);
  const advice = retained ? ', until a person ends that instance' : '';
  return {
    volume,
    is: staying ? 'taken' : 'coming',
    retained,
    why: `belongs to ${holder}, which is ${state}${advice}`,
  };
}
