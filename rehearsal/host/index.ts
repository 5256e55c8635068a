export type { DiskOptions } from './disks';
export { Host, type HostEvent, type HostOptions } from './host';
export { freePort, waitUntilListening } from './ports';
export type { UnitOptions } from './unit';
