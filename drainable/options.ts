import { inspect } from 'node:util';
import type { DrainEvent } from './timeline';

export interface DrainOptions {
  /** The control server's port, on loopback. @default ASG_DRAIN_CONTROL_PORT, or 9901 */
  readonly controlPort?: number;
  /** How long running work may go on after SIGTERM. @default until the told deadline; with none, until it ends */
  readonly graceSeconds?: number;
  /** The budget that all phases share, apart from the wait for running work. @default 20 */
  readonly closeSeconds?: number;
  /** From the hint to reconnect until streams and idle connections are closed. @default 5 */
  readonly streamSeconds?: number;
  /** Gets each entry of the timeline. @default a JSON line on stderr */
  readonly log?: (event: DrainEvent) => void;
  /** Gets each entry too, for metrics and traces. */
  readonly onEvent?: (event: DrainEvent) => unknown;
}

/** Auto Scaling holds an instance for 48 hours at most. */
export const MAX_SECONDS = 48 * 3600;

export function numberIn(name: string, value: number, min: number, max: number, { whole = false } = {}): number {
  if (typeof value === 'number' && value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
  throw new RangeError(`${name} is ${inspect(value)}. Give a ${whole ? 'whole ' : ''}number from ${min} to ${max}.`);
}

export function readOptions({ controlPort, graceSeconds, closeSeconds = 20, streamSeconds = 5 }: DrainOptions) {
  const portName = controlPort === undefined ? 'ASG_DRAIN_CONTROL_PORT' : 'controlPort';
  const port = controlPort ?? Number(process.env.ASG_DRAIN_CONTROL_PORT || 9901);
  return {
    controlPort: numberIn(portName, port, 0, 65535, { whole: true }),
    graceMs: graceSeconds === undefined ? Infinity : numberIn('graceSeconds', graceSeconds, 0, MAX_SECONDS) * 1000,
    closeMs: numberIn('closeSeconds', closeSeconds, 0.1, MAX_SECONDS) * 1000,
    streamMs: numberIn('streamSeconds', streamSeconds, 0, MAX_SECONDS) * 1000,
  };
}
