import type { ChangeOptions } from '../account/change';
import { steer } from './steer';

const STOP = 'The drain still runs its checkpoint, stops the app and flushes the logs. Work that remains is cut short.';
const CONSEQUENCES = {
  stop: STOP,
  keep: `${STOP} The instance is not retained.`,
  watch: 'Its app is left running, since the instance will serve again.',
};

export const run = (options: ChangeOptions, instanceId: string) =>
  steer(
    options,
    instanceId,
    { action: 'finish' },
    ({ mode }) => `Stop waiting for the work on ${instanceId} now. ${CONSEQUENCES[mode]}`,
  );
