import type { World } from '../world';
import { EBS_DRIVER, ZONE_LABEL } from './node';
import type { Store } from './store';

export interface Claim {
  readonly name: string;
  readonly volumeId: string;
  readonly zone: string;
}

/** A claim that is bound to an EBS volume in one zone. */
export function addClaim(world: World, store: Store, namespace: string, name: string, zone: string): Claim {
  const uid = world.uuid();
  const volumeName = `pvc-${uid}`;
  const volumeId = `vol-${world.serial(17)}`;
  const accessModes = ['ReadWriteOnce'];
  const status = { phase: 'Bound' };
  const inZone = { matchExpressions: [{ key: ZONE_LABEL, operator: 'In', values: [zone] }] };
  store.put('persistentvolumeclaims', {
    metadata: { name, namespace, uid },
    spec: { accessModes, volumeName },
    status,
  });
  store.put('persistentvolumes', {
    metadata: { name: volumeName, uid: world.uuid() },
    spec: {
      accessModes,
      claimRef: { namespace, name, uid },
      csi: { driver: EBS_DRIVER, volumeHandle: volumeId },
      nodeAffinity: { required: { nodeSelectorTerms: [inZone] } },
    },
    status,
  });
  return { name, volumeId, zone };
}
