/** The keys of `connections`, and their defaults. See schema.ts for what becomes of the doc comments. */
import { z } from 'zod';
import type { ConnectionRules } from '../lambdas/core/workload';
import { MAX_DEADLINE_SECONDS } from './budget';
import { duration, Refusal, text, withoutUndefined } from './values';

/** An ALB's default idle timeout. It closes an exchange that is silent for longer. */
const SILENCE_SECONDS = 60;

const ADDRESS_OR_RANGE = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]);

const peer = text((typed) =>
  ADDRESS_OR_RANGE.safeParse(typed).success
    ? typed.toLowerCase()
    : new Refusal('is not an IP address or range', 'Write one such as 10.0.4.7 or 10.0.4.0/24, with no name or port.'),
);

export const connectionsKeys = {
  /**
   * How long an open connection, or a UDP port, must be silent to count as idle.
   * @default 60s
   */
  silence: duration(1, MAX_DEADLINE_SECONDS).optional(),
  /**
   * How long to wait for sessions, such as WebSockets. After that the app is stopped and the drain is clean. Unanswered
   * requests are still waited for.
   * @default no limit, and a session that outlasts the time for work ends the drain as `deadline`
   */
  sessionLimit: duration(0, MAX_DEADLINE_SECONDS).optional(),
  /**
   * Up to 20 peers whose connections and packets never count as active work, as IP addresses or ranges such as
   * `10.0.4.0/24`.
   */
  ignore: z.array(peer).max(20).readonly().optional(),
};

export const connections = z.strictObject(connectionsKeys);

export function resolveConnections({ silence, sessionLimit, ignore }: z.output<typeof connections> = {}) {
  return withoutUndefined<ConnectionRules>({
    silenceSeconds: silence ?? SILENCE_SECONDS,
    sessionLimitSeconds: sessionLimit,
    ignoredPeers: ignore ?? [],
  });
}
