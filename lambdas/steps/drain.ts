import { describeError } from '../aws/errors';
import { cursorFor, nextStep, type Cursor } from '../core/cursor';
import { isPastHooks, isRetained } from '../core/lifecycle';
import { closed, correlationId, withProblems } from '../core/record';
import type { Cause, Change, DrainRecord, Result, Verdict } from '../core/record';
import { REFUSAL_GAP_MS } from '../core/schedule';
import { emit } from '../runtime';
import type { Context } from './context';

/** One step's hold on the drain that its execution owns. */
export class Drain {
  private unsaved: Cause[] = [];

  constructor(
    private readonly context: Pick<Context, 'records' | 'groups' | 'logger' | 'metrics'>,
    private readonly step: string,
    public record: DrainRecord,
  ) {}

  log(message: string, fields: object = {}) {
    const { instanceId, group, hook, plan, appVersion, launchTemplateVersion, startedAt, fence } = this.record;
    this.context.logger.info(message, {
      step: this.step,
      correlationId: correlationId(this.record),
      instanceId,
      group,
      hook,
      workload: plan.name,
      appVersion,
      launchTemplateVersion,
      startTime: new Date(startedAt).toISOString(),
      fence,
      ...fields,
    });
  }

  /** The problem reaches the record with the next write. */
  note(message: string) {
    this.unsaved.push({ step: this.step, message });
    this.log('Problem', { problem: message });
  }

  /** A function that was killed, or never ran, could not note that itself. */
  noteCaught(error?: { readonly Error: string }) {
    if (!error || ['StepFailed', 'PermissionDenied', 'States.Timeout'].includes(error.Error)) return;
    this.note(`the step before ended with ${error.Error}`);
  }

  get hasUnsavedProblems(): boolean {
    return this.unsaved.length > 0;
  }

  /** For evidence that the step can do without: a failure is noted, and proves nothing. */
  async attempt<Value>(call: Promise<Value>): Promise<Value | undefined> {
    try {
      return await call;
    } catch (error) {
      this.note(describeError(error));
      return undefined;
    }
  }

  async save(change: (current: DrainRecord) => Change = () => ({})) {
    this.record = await this.context.records.update(this.record, (current) => {
      const noted = { ...current, ...withProblems(current, this.unsaved, Date.now()) };
      return { ...noted, ...change(noted) };
    });
    this.unsaved = [];
  }

  /**
   * Weighs Auto Scaling's "no active action", which alone proves nothing. The action is over if the instance is
   * past its hooks, or on a second refusal. Returns the instance's state if so.
   */
  async confirmRefusal(): Promise<{ retained: boolean } | undefined> {
    const { instanceId, refusedAt } = this.record;
    const found = await this.attempt(this.context.groups.membership(instanceId).then((member) => ({ ...member })));
    const twice = refusedAt !== undefined && Date.now() - refusedAt >= REFUSAL_GAP_MS;
    if (twice || (found && isPastHooks(found.state))) return { retained: isRetained(found?.state) };
    await this.save(() => ({ refusedAt: refusedAt ?? Date.now() }));
    return undefined;
  }

  async close(verdict: Verdict, result: Result | null, retained: boolean, change: Change = {}) {
    await this.save(() => ({ ...change, ...closed(verdict, result, retained, Date.now()) }));
    const { outcome, cause, heartbeats, startedAt, plan, items } = this.record;
    const durationSeconds = (Date.now() - startedAt) / 1000;
    this.log('Drain ended', { outcome, cause, result, retained, heartbeats, durationSeconds, items });
    const count = (yes: boolean) => [Number(yes), 'Count'] as const;
    emit(
      this.context,
      {
        DrainDuration: [durationSeconds, 'Seconds'],
        UncleanDrains: count(outcome === 'failed' || outcome === 'deadline'),
        DeadlinesMissed: count(outcome === 'deadline'),
        RetainedInstances: count(retained),
        ...(items && { UnknownItems: [items.unknown, 'Count'] }),
      },
      { Workload: plan.name },
    );
  }

  /** Hands over to the step that the record now calls for. */
  onward(failures = 0): Cursor {
    const now = Date.now();
    return cursorFor(this.record, nextStep(this.record, failures, now), failures, now);
  }
}
