import type { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { whenAborted, type Context } from './context';
import { autoScalingSdk } from './sdk';
import type { SdkClient } from './sdk-types';

export interface ProtectionOptions {
  readonly instanceId: string;
  /** An `AutoScalingClient`. @default a client with the SDK's own settings */
  readonly client?: SdkClient;
}

const RETRY_MS = 10_000;

/** Keeps the instance protected from scale-in while any job holds it. */
export class Protection {
  private holders = 0;
  /** Undefined while it is not known, as after a call that failed. */
  private isProtected?: boolean;
  private groupName?: string;
  private client?: AutoScalingClient;
  private lastChange: Promise<unknown> = Promise.resolve();
  private retry?: NodeJS.Timeout;

  constructor(
    private readonly context: Context,
    private readonly options: ProtectionOptions,
  ) {
    if (!/^i-[0-9a-f]+$/.test(options.instanceId))
      throw new TypeError("protection needs this instance's id as instanceId, such as i-0123456789abcdef0.");
    whenAborted(context.draining, () => clearTimeout(this.retry));
    // An earlier run may have been killed while it held the protection.
    void this.release();
  }

  /** Rejects without calling `run` if the instance cannot be protected, as when its scale-in has begun. */
  async hold<Result>(run: () => Result | Promise<Result>): Promise<Result> {
    const end = this.context.work.begin('chore');
    this.holders++;
    try {
      await this.reconcile();
      return await run();
    } finally {
      this.holders--;
      await this.release();
      end();
    }
  }

  /** A failure here must not fail a job that is done, nor leave the instance protected for good. */
  private async release(): Promise<void> {
    clearTimeout(this.retry);
    await this.reconcile().catch((error) => {
      this.context.timeline.problem('scale-in protection', error);
      if (!this.context.draining.aborted) this.retry = setTimeout(() => void this.release(), RETRY_MS).unref();
    });
  }

  /** One call at a time, so that a release cannot overtake a later hold. */
  private reconcile(): Promise<void> {
    const change = this.lastChange.then(() => this.set(this.holders > 0));
    this.lastChange = change.catch(() => {});
    return change;
  }

  private async set(wanted: boolean): Promise<void> {
    if (wanted === this.isProtected) return;
    this.isProtected = undefined;
    const sdk = await autoScalingSdk(this.options.client);
    const client = (this.client ??=
      (this.options.client as AutoScalingClient | undefined) ??
      new sdk.AutoScalingClient({ requestHandler: { requestTimeout: 10_000, throwOnRequestTimeout: true } }));
    const InstanceIds = [this.options.instanceId];
    this.groupName ??= (await client.send(new sdk.DescribeAutoScalingInstancesCommand({ InstanceIds })))
      .AutoScalingInstances?.[0]?.AutoScalingGroupName;
    if (!this.groupName) throw new Error(`${this.options.instanceId} is in no Auto Scaling group of this region.`);
    const input = { AutoScalingGroupName: this.groupName, InstanceIds, ProtectedFromScaleIn: wanted };
    await client.send(new sdk.SetInstanceProtectionCommand(input));
    this.isProtected = wanted;
  }
}
