import pRetry from 'p-retry';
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
  const heldNow = async () =>
    (await volumes.of(plan.name)).filter(({ attachment }) => attachment?.instanceId === instanceId);
  const held = await heldNow();
  const justAsked = held.some(({ attachment }) => attachment?.state === 'attached');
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
  // The replacement is waiting, and a pause of the workflow cannot be shorter than a second.
  const detached = async () => {
    if ((await heldNow()).length > 0) throw new Error('still attached');
  };
  if (
    justAsked &&
    (await pRetry(detached, { retries: 30, factor: 1, minTimeout: 250 }).then(
      () => true,
      () => false,
    ))
  ) {
    await drain.reach('ok', startedAt);
    return drain.onward();
  }
  return drain.waitFor(`${held.map(({ id }) => id).join(', ')} is not detached yet`, startedAt);
}
