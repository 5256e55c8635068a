import type { Workload } from '../../workload';
import { http } from './http';
import type { Preset } from './preset';

export const PRESETS: Readonly<Record<Workload['preset'], Preset>> = { http };

export const PRESETS_NOT_SUPPORTED_YET = ['spring-boot', 'queue-worker', 'batch', 'ecs', 'eks', 'stateful'];
