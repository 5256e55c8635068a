/** What the local cloud needs from an instance: real processes in a game day, a model on the virtual clock. */

export interface ShellStep {
  readonly name: string;
  /** The step's lines, with the command's parameters pasted in as the SSM agent does. */
  readonly script: string;
  readonly timeoutSeconds: number;
}

export interface ShellResult {
  /** 137 when the step was killed at its timeout. */
  readonly exitCode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** One delivery of one command. */
export interface Delivery {
  readonly documentName: string;
  /** Of the version that was sent. */
  readonly documentContent?: object;
  readonly parameters: Readonly<Record<string, string>>;
}

export interface Machine {
  /** Runs one `aws:runShellScript` or `aws:runPowerShellScript` step. Several deliveries may be running at once. */
  runStep(step: ShellStep, delivery: Delivery): Promise<ShellResult>;
  /** EC2 shuts the instance down: whatever still runs gets SIGTERM, a grace period, then SIGKILL. */
  shutDown(): Promise<void>;
  /** Starts again after `shutDown`: in a reboot, from Stopped, or on a new root volume. Without it, the group launches a new machine. */
  boot?(): Promise<void>;
  /** Whether its app would have passed a load balancer's health check at that time. Without it, always. */
  wasReadyAt?(time: number): boolean;
}
