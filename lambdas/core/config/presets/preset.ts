export type StepName =
  'markDraining' | 'stopAdmission' | 'activeWork' | 'version' | 'checkpoint' | 'stop' | 'flushLogs';

/** The defaults of one kind of workload. */
export interface Preset {
  readonly deadlineSeconds: number;
  /** Before they are scaled down to fit a short deadline. */
  readonly timeoutSeconds: Readonly<Record<StepName, number>>;
}
