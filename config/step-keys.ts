/** The keys inside a step. See schema.ts for what becomes of their doc comments. */
import { z } from 'zod';
import { MAX_DEADLINE_SECONDS } from './budget';
import * as names from './names';
import { duration, flag, wholeNumber } from './values';

export const stepKeys = {
  /**
   * How long the step may take, in whole seconds from 1s.
   * @default the step's own, scaled down to fit a short deadline
   */
  timeout: duration(1, MAX_DEADLINE_SECONDS).optional(),
  /** A path to GET, on loopback. */
  get: names.urlPath.optional(),
  /** A path to POST to, on loopback. */
  post: names.urlPath.optional(),
  /** A command to run on the instance, in sh, or on Windows in PowerShell. */
  run: names.command.optional(),
  /** A signal for the app's main process, or the children of a shell that does not trap it, such as `TERM` or `SIGUSR1`. */
  signal: names.signalName.optional(),
  /**
   * The port of a request.
   * @default the service's
   */
  port: wholeNumber(1, 65535).optional(),
  /** A Unix socket for a request, in place of a port. */
  socket: names.filePath.optional(),
  /**
   * Makes the request over TLS. It stays on the instance, and the certificate is not checked.
   * @default false
   */
  https: flag.optional(),
  /** Headers of a request, each with the file on the instance whose first line is its value. */
  headerFiles: names.headerFiles.optional(),
  /**
   * Who runs a `run`, with the environment and working directory of the app's main process while there is one.
   * @default root, with the SSM agent's environment
   */
  user: names.userName.optional(),
  /**
   * The exit codes with which a `run` has worked.
   * @default [0]
   */
  exitCodes: z.array(wholeNumber(0, 123)).min(1).readonly().optional(),
  /**
   * A dotted path to the value in a JSON answer, such as `requests.active`.
   * @default the whole answer
   */
  field: names.jsonField.optional(),
  /** A Prometheus metric whose series are summed, with exact labels if any: `in_flight{handler="api"}`. */
  metric: names.metricSelector.optional(),
  /**
   * The time from one sample to the next, from 1s to 1m.
   * @default a tenth of a second, growing to a second or more in a long wait
   */
  interval: duration(1, 60).optional(),
  /** A dotted path to a value in the JSON answer whose change counts as progress for `stallLimit`. */
  progress: names.jsonField.optional(),
  /**
   * How long before the wait for work ends.
   * @default 1m
   */
  before: duration(1, MAX_DEADLINE_SECONDS).optional(),
};

const anyStep = z.strictObject(stepKeys);
export const lastCallStep = anyStep.omit({ field: true, metric: true, interval: true, progress: true });
export const actionStep = lastCallStep.omit({ before: true });
export const commandStep = anyStep.pick({ timeout: true, run: true, user: true, exitCodes: true });
export const countStep = anyStep.omit({ signal: true, before: true });
export const versionStep = countStep.omit({ post: true, metric: true, interval: true, progress: true });
export const checkStep = actionStep.omit({ signal: true });
export const readyStep = checkStep.omit({ post: true });
export const itemsStep = versionStep.omit({ field: true });

export type StepSettings = z.output<typeof anyStep>;
