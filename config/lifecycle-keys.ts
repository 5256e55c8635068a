/** The keys of `launch`, `volume` and `breaker`. See schema.ts for what becomes of their doc comments. */
import { z } from 'zod';
import { MAX_DEADLINE_SECONDS } from './budget';
import * as names from './names';
import { commandStep, readyStep } from './step-keys';
import { choice, duration, flag, wholeNumber } from './values';

export const launchKeys = {
  /**
   * The longest that a launch may take, from 20s to 47h. It includes the minutes that the SSM agent may need to come
   * online.
   * @default 15m
   */
  deadline: duration(20, MAX_DEADLINE_SECONDS).optional(),
  /**
   * What happens to an instance that is not ready in time: `continue` into service, or `abandon` it.
   * @default abandon
   */
  defaultResult: choice(['continue', 'abandon']).optional(),
  /** A `run` step, or a list of up to 20, that runs before the app is started. Timeout: 5m for each. */
  setUp: z.union([z.array(commandStep).max(20).readonly(), commandStep]).optional(),
  /**
   * A `get` or `run` step that is tried until it succeeds, which shows that the app is ready. Timeout: 5s for each try.
   * @default `port` accepts connections, or else the unit is active
   */
  ready: readyStep.optional(),
};

export const volumeKeys = {
  /** The directory at which the volume is mounted. Required. */
  mount: names.mountPath,
  /** Options for `mount -o`, such as `noatime,nodev`. */
  options: names.mountOptions.optional(),
  /**
   * Whether a drain takes a snapshot between unmounting and detaching the volume.
   * @default false
   */
  snapshot: flag.optional(),
  /**
   * What a launch does when the only free volume is in another Availability Zone: `refuse` the volume, or `restore` it
   * from a snapshot.
   * @default refuse
   */
  otherZone: choice(['refuse', 'restore']).optional(),
  /**
   * The time reserved for starting the snapshot and detaching.
   * @default 1m, scaled down to fit a short deadline
   */
  timeout: duration(1, MAX_DEADLINE_SECONDS).optional(),
};

export const breakerKeys = {
  /**
   * How many unclean drains in a row, in one group, trip the breaker.
   * @default 3
   */
  after: wholeNumber(1, 1000).optional(),
  /**
   * Whether the breaker cancels the group's instance refresh.
   * @default true
   */
  stopRefresh: flag.optional(),
  /**
   * Whether the breaker suspends the group's `Terminate` process.
   * @default false
   */
  pauseScaleIn: flag.optional(),
};

export const launch = z.strictObject(launchKeys);
export const volume = z.strictObject(volumeKeys);
export const breaker = z.strictObject(breakerKeys);
