import type { Preset } from './preset';

export const http: Preset = {
  deadlineSeconds: 600,
  timeoutSeconds: {
    markDraining: 10,
    stopAdmission: 10,
    activeWork: 5,
    version: 2,
    checkpoint: 30,
    stop: 30,
    flushLogs: 15,
  },
};
