import { Drain } from './drain';
import type { DrainOptions } from './options';

/** Opens the control port and takes over SIGTERM. Call it once in a process. */
export const drainable = (options?: DrainOptions): Drain => new Drain(options);

export { NotAdmitted } from './work';
export type { Drain, DrainOptions };
export type { Report, State, Status } from './drain';
export type { ServeOptions } from './http';
export type { Phase } from './phases';
export type { Protection, ProtectionOptions } from './protection';
export type { Message } from './sdk-types';
export type { ConsumeOptions, MessageHandler } from './sqs/consumer';
export type { StreamOptions } from './streams';
export type { DrainEvent } from './timeline';
