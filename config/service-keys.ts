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
   * The kind of app, which sets the defaults of the other keys.
   * @default the workload's preset, or else http
   */
  preset: choice(PRESET_NAMES).optional(),
  /**
   * The app's systemd unit, a pattern of units such as `sidekiq@*`, or its Windows service. An app with neither
   * `service` nor `container` needs `stop.run`.
   */
  service: names.unitName.optional(),
  /** The name of the app's Docker container, in place of `service`. */
  container: names.containerName.optional(),
  /**
   * The app's TCP or UDP port, or a list of up to 32. Traffic on these ports is active work. A `get` or `post` goes to
   * the first port.
   * @default every listener of the unit or container
   */
  port: ports.optional(),
  /** Rules for when an open connection stops counting as active work. They apply to an app with no count of its own. */
  connections: connections.optional(),
  /**
   * Whether the app speaks the drain protocol, as `asg-drain/drainable` does: `true` for the control port 9901, or the
   * number of another control port.
   * @default `port` for queue-worker and batch, otherwise false
   */
  drainable: names.drainable.optional(),
  /**
   * A step that tells the app to take no new work, after the settle time. Timeout: 10s.
   * @default the preset's
   */
  stopAdmission: actionStep.optional(),
  /**
   * A step that counts the app's active work, as a bare number, a JSON `field` or a Prometheus `metric`. With the value
   * `exit`, the app's clean exit is the proof of idle. Timeout: 5s for each sample.
   * @default the preset's
   */
  activeWork: z.union([z.literal('exit'), countStep]).optional(),
  /**
   * Whether the app exits by itself after `stopAdmission`. If so, a clean exit is not taken for a crash.
   * @default true if `activeWork` is `exit` or `stopAdmission` is the app's stop signal or `TERM`
   */
  exitsWhenDrained: flag.optional(),
  /**
   * Ends the wait for idle when the count, the completed items and `activeWork.progress` have all stayed the same for
   * this long.
   * @default no limit
   */
  stallLimit: duration(1, MAX_DEADLINE_SECONDS).optional(),
  /** A step that warns an app that is still busy shortly before the time for work ends. Timeout: 10s. */
  lastCall: lastCallStep.optional(),
  /**
   * A step that asks the app how many items it has `completed`, `cancelled` and left `unknown`, as JSON. Timeout: 2s.
   * @default the status of a drainable app
   */
  items: itemsStep.optional(),
  /**
   * A step that must succeed before the app is stopped. It is tried once a second until the time for work ends.
   * Timeout: 30s for each try.
   */
  safeToStop: checkStep.optional(),
  /** A step that makes the app give up its leadership. Timeout: 30s. */
  stepDown: actionStep.optional(),
  /** A step that makes the app refuse writes. Timeout: 30s. */
  stopWrites: actionStep.optional(),
  /**
   * A step that saves the app's state before the app is stopped. Without a `timeout`, it also gets half of the unused
   * time for work. Timeout: 30s, or 2m for `batch`.
   * @default the preset's
   */
  checkpoint: actionStep.optional(),
  /** A step that makes the app give up its lock or lease, after `checkpoint`. Timeout: 10s. */
  releaseLock: actionStep.optional(),
  /**
   * The step that stops the app. Without a `timeout`, it gets all the time that is left. For `ecs` and `eks` it takes
   * only a `timeout`, for the tasks or pods that remain when the time for work ends. Timeout: at least 30s, 45s for
   * `spring-boot`, and 1m for `ecs` and `eks`.
   * @default the stop that the unit or image defines
   */
  stop: actionStep.optional(),
  /** A `run` step for after the app has stopped, such as one that unregisters a CI runner. Timeout: 30s. */
  afterStop: commandStep.optional(),
};

export const serviceSchema = z.strictObject(serviceKeys);
export type ServiceSettings = z.output<typeof serviceSchema>;
