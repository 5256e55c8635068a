import { createReconcilerHandler } from './reconciler';
import { createRuntime } from './runtime';

export const handler = createReconcilerHandler(createRuntime(process.env));
