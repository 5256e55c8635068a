import { createDrainHandler } from './drain';
import { createRuntime } from './runtime';

export const handler = createDrainHandler(createRuntime(process.env));
