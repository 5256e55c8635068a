export { ConfigError, type WorkloadProps } from '../lambdas/core/config';
export { DrainCoordinator, type DrainCoordinatorProps } from './coordinator';
export type { DrainMetricOptions } from './metrics';
