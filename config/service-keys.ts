/** The keys of one app on the instance. See schema.ts for what becomes of their doc comments. */
import { z } from 'zod';
import { MAX_DEADLINE_SECONDS } from './budget';
import { connections } from './connections';
import * as names from './names';
import { PRESET_NAMES } from './presets';
import { actionStep, checkStep, commandStep, countStep, itemsStep, lastCallStep } from './step-keys';
import { choice, duration, flag, ports } from './values';

export const serviceKeys = {
  /**
   * The kind of app, which sets the other keys' defaults.
   * @default the workload's, or http
   */
  preset: choice(PRESET_NAMES).optional(),
  /** The app's systemd unit, a pattern such as `sidekiq@*`, or its Windows service. An app with no unit or container needs a `stop` that is a `run`. */
  service: names.unitName.optional(),
  /** The app's Docker container, in place of `service`. */
  container: names.containerName.optional(),
  /**
   * The TCP or UDP port whose traffic is the app's work, or a list of them. A `get` or `post` goes to the first.
   * @default every listener of the unit or container
   */
  port: ports.optional(),
  /** When an open connection stops counting as work, for an app with no count of its own. */
  connections: connections.optional(),
  /**
   * The app speaks the protocol of `asg-drain/drainable`: `true` for the control port 9901, or another port.
   * @default `port` for queue-worker and batch, otherwise false
   */
  drainable: names.drainable.optional(),
  /**
   * Tells the app to take no new work, once traffic has settled. Its timeout is 10s.
   * @default the preset's
   */
  stopAdmission: actionStep.optional(),
  /**
   * Counts running work: a bare number, a JSON `field` or a Prometheus `metric`. One sample's timeout is 5s. With `exit`, the app's clean exit is the proof.
   * @default the preset's
   */
  activeWork: z.union([z.literal('exit'), countStep]).optional(),
  /**
   * The app exits by itself after `stopAdmission`, so a clean exit is no crash.
   * @default true if `activeWork` is `exit` or `stopAdmission` is the app's stop signal or `TERM`
   */
  exitsWhenDrained: flag.optional(),
  /**
   * Ends the wait when the count, the completed items and `activeWork.progress` all stay the same for this long.
   * @default no limit
   */
  stallLimit: duration(1, MAX_DEADLINE_SECONDS).optional(),
  /** Tells an app that is still busy that its time is nearly up. Its timeout is 10s. */
  lastCall: lastCallStep.optional(),
  /**
   * Asks for JSON with the numbers of items `completed`, `cancelled` and `unknown`. Its timeout is 2s.
   * @default the status of a drainable app
   */
  items: itemsStep.optional(),
  /** Holds the stop until it works, or the time for work ends. One try's timeout is 30s. */
  safeToStop: checkStep.optional(),
  /** Makes the app give up its leadership. Its timeout is 30s. */
  stepDown: actionStep.optional(),
  /** Makes the app refuse writes. Its timeout is 30s. */
  stopWrites: actionStep.optional(),
  /**
   * Saves the app's state before it is stopped. Without a timeout it has 30s, or 2m for batch, and half of what remains of the time for work.
   * @default the preset's
   */
  checkpoint: actionStep.optional(),
  /** Releases the app's lock or lease, after the checkpoint. Its timeout is 10s. */
  releaseLock: actionStep.optional(),
  /**
   * Stops the app. Without a timeout it has all the time that is left, and at least 30s, or 45s for spring-boot. For a cluster it is only a timeout, 1m, in which tasks or pods stop when time is up.
   * @default as the unit or image says
   */
  stop: actionStep.optional(),
  /** A command for when the app has stopped, such as one that unregisters it. Its timeout is 30s. */
  afterStop: commandStep.optional(),
};

export const serviceSchema = z.strictObject(serviceKeys);
export type ServiceSettings = z.output<typeof serviceSchema>;
