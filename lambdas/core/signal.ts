import { TERMINATE_EVENT } from './names';
import type { DrainRecord } from './record';

/** All that is taken from an execution's input: which instance to look at. The rest is read from AWS. */
export interface Signal {
  readonly instanceId: string;
  readonly trigger: DrainRecord['trigger'];
  readonly takesOver: boolean;
  readonly rechecks: number;
}

const fieldsOf = (value: unknown): Record<string, unknown> => (typeof value === 'object' ? { ...value } : {});

/** The signal, or the reason why the input holds none. */
export function readSignal(input: unknown): Signal | string {
  const { Payload, detail, 'detail-type': type, instanceId, sweep } = fieldsOf(input);
  if (Payload !== undefined) {
    // Back from a recheck, or from a step that found the drain taken over.
    const earlier = fieldsOf(Payload);
    const trigger = earlier.trigger === 'hook' || earlier.trigger === 'sweep' ? earlier.trigger : 'manual';
    return signal(earlier.instanceId, trigger, false, Number(earlier.rechecks) || 0);
  }
  if (type === TERMINATE_EVENT) return signal(fieldsOf(detail).EC2InstanceId, 'hook', false);
  if (instanceId !== undefined)
    return sweep === true ? signal(instanceId, 'sweep', false) : signal(instanceId, 'manual', true);
  return 'the input is neither a terminate lifecycle event nor {"instanceId": "i-…"}';
}

function signal(id: unknown, trigger: Signal['trigger'], takesOver: boolean, rechecks = 0): Signal | string {
  const instanceId = typeof id === 'string' ? id.trim().toLowerCase() : '';
  return /^i-[0-9a-f]{8,17}$/.test(instanceId)
    ? { instanceId, trigger, takesOver, rechecks }
    : `${JSON.stringify(id ?? null).slice(0, 80)} is not an instance id such as "i-0123456789abcdef0"`;
}
