import type { Cursor } from '../core/cursor';
import { WORKLOAD_TAG } from '../core/names';
import { correlationId, statusOfStep } from '../core/record';
import { failed, isClean } from '../core/verdict';
import type { Context } from './context';
import type { Drain } from './drain';

const STEP = 'ReleaseStorage';

/** Runs only after the instance has proved that it unmounted. Takes the snapshot, if asked, and detaches. */
export async function releaseStorage({ volumes }: Context, drain: Drain): Promise<Cursor> {
  const startedAt = Date.now();
  const { instanceId, plan } = drain.record;
  const held = (await volumes.of(plan.name)).filter(({ attachment }) => attachment?.instanceId === instanceId);
  if (held.length === 0) {
    const neverHad = statusOfStep(drain.record, STEP) === undefined && isClean(drain.record) && !drain.record.released;
    const untagged = failed(
      STEP,
      `no volume of the instance has the tag ${WORKLOAD_TAG}=${plan.name}, so none is handed over`,
    );
    await drain.reach('ok', startedAt, neverHad ? untagged : {});
    drain.log('Storage released');
    return drain.onward();
  }

  await drain.reach('waiting', startedAt);
  for (const volume of held) {
    if (plan.volume?.snapshot && !drain.record.snapshots?.[volume.id]) {
      const snapshot = await volumes.snapshot(volume, `asg-drain ${correlationId(drain.record)}`);
      await drain.save(({ snapshots }) => ({ snapshots: { ...snapshots, [volume.id]: snapshot } }));
    }
    if (volume.attachment?.state === 'attached') await volumes.detach(volume.id, instanceId);
  }
  return drain.waitFor(`${held.map(({ id }) => id).join(', ')} is not detached yet`, startedAt);
}
