import { parseExtension } from './duration';
import type { Transition } from './lifecycle';
import { LAUNCH_EVENT, RESERVATION_EVENT, SPOT_EVENT, TERMINATE_EVENT } from './names';
import type { LifecycleRecord } from './record';
import type { SteeringRequest } from './steering';

/** All that is taken from an execution's input: which instance, and what a person asks of its drain. The rest is read from AWS. */
export interface Signal {
  readonly instanceId: string;
  readonly trigger: LifecycleRecord['trigger'];
  readonly takesOver?: boolean;
  readonly request?: SteeringRequest;
  readonly rechecks?: number;
  /** Which of our hooks to ask first. */
  readonly transition?: Transition;
  /** Set while Claim cannot reach DynamoDB. */
  readonly outage?: { readonly since: number; readonly failures: number; readonly heartbeatDueAt: number };
  /** When the event says that it was sent. */
  readonly noticeAt?: number;
}

const fieldsOf = (value: unknown): Record<string, unknown> => (typeof value === 'object' ? { ...value } : {});

const among = <Word extends string>(value: unknown, words: readonly Word[]) => words.find((word) => word === value);

function outageIn(value: unknown): Signal['outage'] {
  const { since, failures, heartbeatDueAt } = fieldsOf(value);
  const outage = { since: Number(since), failures: Number(failures), heartbeatDueAt: Number(heartbeatDueAt) };
  return Object.values(outage).every(Number.isFinite) ? outage : undefined;
}

const MAX_BY_LENGTH = 256;

/** Undefined if the input asks for neither. Text is the reason why it cannot be read. */
function requestIn(input: unknown): SteeringRequest | string | undefined {
  const { extend, finish, by: given } = fieldsOf(input);
  if (extend === undefined && finish === undefined) return undefined;
  if (extend !== undefined && finish !== undefined) return 'give either "extend" or "finish", not both';
  const by = typeof given === 'string' ? given.slice(0, MAX_BY_LENGTH).replace(/\p{C}/gu, '?') : undefined;
  if (finish !== undefined) return finish === true ? { action: 'finish', by } : '"finish" must be true, without quotes';
  const seconds = typeof extend === 'string' ? parseExtension(extend) : undefined;
  return seconds ? { action: 'extend', seconds, by } : '"extend" must be a duration in whole seconds, such as "30m"';
}

/** A request that has waited for DynamoDB. It is checked again, since anybody can type an execution's input. */
function earlierRequestIn(value: unknown): SteeringRequest | undefined {
  const { action, seconds, by } = fieldsOf(value);
  const request = requestIn(action === 'finish' ? { finish: true, by } : { extend: `${Number(seconds)}s`, by });
  return typeof request === 'string' ? undefined : request;
}

/** The signal, or the reason why the input holds none. */
export function readSignal(input: unknown): Signal | string {
  const { Payload, detail, 'detail-type': type, time, instanceId, sweep } = fieldsOf(input);
  if (Payload !== undefined) {
    // Back from a recheck, or from a step that found the drain taken over.
    const earlier = fieldsOf(Payload);
    const outage = outageIn(earlier.outage);
    return signal(earlier.instanceId, {
      trigger: among(earlier.trigger, ['hook', 'sweep', 'spot']) ?? 'manual',
      transition: among(earlier.transition, ['terminate', 'launch']),
      noticeAt: Number(earlier.noticeAt) || undefined,
      rechecks: Number(earlier.rechecks) || 0,
      outage,
      ...(outage && earlier.takesOver === true && { takesOver: true, request: earlierRequestIn(earlier.request) }),
    });
  }
  const noticeAt = Date.parse(time as string) || undefined;
  if (type === TERMINATE_EVENT || type === LAUNCH_EVENT) {
    const transition = type === LAUNCH_EVENT ? 'launch' : 'terminate';
    return signal(fieldsOf(detail).EC2InstanceId, { trigger: 'hook', noticeAt, transition });
  }
  if (type === SPOT_EVENT || type === RESERVATION_EVENT)
    return signal(fieldsOf(detail)['instance-id'], { trigger: 'spot', noticeAt });
  if (instanceId === undefined)
    return 'the input is neither a lifecycle event, a Spot warning, nor {"instanceId": "i-…"}';
  if (sweep === true) return signal(instanceId, { trigger: 'sweep' });
  const request = requestIn(input);
  return typeof request === 'string' ? request : signal(instanceId, { trigger: 'manual', takesOver: true, request });
}

export const isInstanceId = (text: unknown): text is string =>
  typeof text === 'string' && /^i-[0-9a-f]{8,17}$/.test(text);

function signal(id: unknown, rest: Omit<Signal, 'instanceId'>): Signal | string {
  const instanceId = typeof id === 'string' ? id.trim().toLowerCase() : '';
  return isInstanceId(instanceId)
    ? { instanceId, ...rest }
    : `${JSON.stringify(id ?? null).slice(0, 80)} is not an instance id such as "i-0123456789abcdef0"`;
}
