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
  /** The path of an HTTP GET request, which goes to loopback. */
  get: names.urlPath.optional(),
  /** The path of an HTTP POST request, which goes to loopback. */
  post: names.urlPath.optional(),
  /** A command to run on the instance: in sh on Linux, and in PowerShell on Windows. */
  run: names.command.optional(),
  /**
   * A signal for the app's main process, such as `TERM` or `SIGUSR1`. If that process is a shell that does not trap the
   * signal, its children get it.
   */
  signal: names.signalName.optional(),
  /**
   * The port for `get` or `post`.
   * @default the service's first `port`
   */
  port: wholeNumber(1, 65535).optional(),
  /** The path of a Unix socket for `get` or `post`, in place of a port. */
  socket: names.filePath.optional(),
  /**
   * Whether `get` or `post` uses TLS. The certificate is not checked, because the request stays on the instance.
   * @default false
   */
  https: flag.optional(),
  /**
   * Headers for `get` or `post`: a map from a header's name to a file on the instance. The file's first line is the
   * value.
   */
  headerFiles: names.headerFiles.optional(),
  /**
   * The user who runs `run`. While the app runs, the command also gets the environment and working directory of its
   * main process.
   * @default root, with the SSM agent's environment
   */
  user: names.userName.optional(),
  /**
   * The exit codes of `run` that count as success, from 0 to 123.
   * @default [0]
   */
  exitCodes: z.array(wholeNumber(0, 123)).min(1).readonly().optional(),
  /**
   * A dotted path to the value in a JSON answer, such as `requests.active`.
   * @default the whole answer
   */
  field: names.jsonField.optional(),
  /** A Prometheus metric whose series are summed. Labels, if given, must match exactly: `in_flight{handler="api"}`. */
  metric: names.metricSelector.optional(),
  /**
   * The time from one sample to the next, from 1s to 1m.
   * @default a tenth of a second, growing to a second or more in a long wait
   */
  interval: duration(1, 60).optional(),
  /** A dotted path to a value in the JSON answer whose change counts as progress for `stallLimit`. */
  progress: names.jsonField.optional(),
  /**
   * How long before the end of the time for work the step runs.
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
