import { z } from 'zod';
import { MAX_DEADLINE_SECONDS } from '../budget';
import * as names from '../names';
import { stepKeys } from '../step-keys';
import { duration, wholeNumber, withoutUndefined } from '../values';
import { agent } from './agent';

const { timeout, socket, https } = stepKeys;

export const CONSUL_SETTLE_SECONDS = 10;

export const consulKeys = {
  /**
   * The Consul agent's systemd unit. A launch starts it if a drain made the agent leave.
   * @default consul
   */
  service: names.unitName.optional(),
  /**
   * The port of the Consul agent's HTTP API.
   * @default 8500
   */
  port: wholeNumber(1, 65535).optional(),
  /** The file on the instance that holds an ACL token with `node:write` and `agent:write`. */
  tokenFile: names.filePath.optional(),
  /**
   * How long the app keeps serving after the node has entered maintenance mode, because clients may still use it.
   * @default 10s
   */
  settle: duration(0, MAX_DEADLINE_SECONDS).optional(),
};

export const consul = agent({
  schema: z.strictObject({ ...consulKeys, socket, https, timeout }),
  resolve: (written, timeoutSeconds) =>
    withoutUndefined({
      timeoutSeconds,
      service: written.service ?? 'consul',
      port: written.port ?? 8500,
      socket: written.socket,
      https: written.https,
      headerFiles: written.tokenFile ? { 'X-Consul-Token': written.tokenFile } : undefined,
      settleSeconds: written.settle ?? CONSUL_SETTLE_SECONDS,
    }),
});
