/** One function serves every state and every wake-up, so that each finds it warm from the one before. */
import { describeError, isDenied } from '../aws/errors';
import { gather } from '../batching/gather';
import { measure, type Runtime } from '../runtime';
import { TakenOver } from '../store/records';
import { claim } from './claim';
import { type Context, createContext } from './context';
import type { Task } from './cursor';
import { asCurrent, isOldState, passOldState } from './old-executions';
import { beginWait, runStage } from './runner';
import { ALL_STAGES } from './stages';
import { hear, type WakeUpEvent } from './wake-ups';

interface State {
  perform(context: Context, task: Task): Promise<unknown>;
  /** A batch may be performed by another task's invocation, which then hands each its result through its token. */
  readonly batching?: 'with a result' | 'without one';
}

const claiming: State['perform'] = (context, task) => measure(context, 'Claim', () => claim(context, task));
const STATES = new Map<string, State>([['Claim', { perform: claiming, batching: 'with a result' }]]);
for (const stage of ALL_STAGES) {
  const run: State['perform'] = (context, task) => runStage(context, stage, task);
  const wait: State['perform'] = (context, task) => measure(context, task.step, () => beginWait(context, stage, task));
  STATES.set(stage.name, { perform: run, batching: stage.isBatched && !stage.start ? 'with a result' : undefined });
  STATES.set(stage.waitState, { perform: wait, batching: stage.isBatched && stage.start ? 'without one' : undefined });
}

async function perform(context: Context, state: State, task: Task): Promise<unknown> {
  try {
    return await state.perform(context, task);
  } catch (error) {
    if (error instanceof TakenOver) throw error;
    const problem = describeError(error);
    context.logger.error('Step failed', { step: task.step, execution: task.execution, problem });
    // The workflow does not retry a missing permission, which only a person can mend.
    throw Object.assign(new Error(problem), { name: isDenied(error) ? 'PermissionDenied' : 'StepFailed' });
  }
}

/** A batch outlasts this much throttling. It is half of the shortest timeout of a batched task. */
const BATCH_RETRIES_MS = 5000;

async function performBatch(context: Context, state: State, own: Task): Promise<void> {
  const tasks = await gather(context.batches, own);
  context.combiner.isBatching = tasks.length > 1;
  context.combiner.retriesUntil = Date.now() + BATCH_RETRIES_MS;
  const [first] = await Promise.allSettled(
    tasks.map(async (task) => {
      try {
        const Payload = await perform(context, state, task);
        if (state.batching === 'with a result') await context.executions.wake(task.taskToken!, { Payload });
      } catch (error) {
        if (task === own) throw error;
        await context.executions.fail(task.taskToken!, error as Error);
      }
    }),
  );
  context.combiner.isBatching = false;
  if (first?.status === 'rejected') throw first.reason;
}

export function createDrainHandler(runtime: Runtime) {
  const context = createContext(runtime);
  const handle = async (event: Task | WakeUpEvent): Promise<unknown> => {
    if (!('step' in event)) return hear(context, event);
    const task = asCurrent(event);
    if (isOldState(task)) return passOldState(task);
    context.throttled.clear();
    const state = STATES.get(task.step)!;
    // A pause makes no call, and would only take a place in a batch.
    const isPause = state.batching === 'without one' && task.input.Payload.isPause;
    return state.batching && !isPause ? performBatch(context, state, task) : perform(context, state, task);
  };
  return (event: Task | WakeUpEvent) => handle(event).finally(context.alerts.stored);
}
