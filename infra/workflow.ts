import { Duration } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { LambdaInvoke } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import type { Construct } from 'constructs';
import type { Next } from '../lambdas/core/cursor';
import type { StepName } from '../lambdas/drain';

const TAKEN_OVER = 'TakenOver';
const WAIT_SECONDS = '$.Payload.waitSeconds';

/** The protocol as a graph. Each step answers with the name of the next, and a Choice shows where that can lead. */
export function defineWorkflow(scope: Construct, steps: IFunction): sfn.IChainable {
  const payload = (step: StepName, more = {}) =>
    sfn.TaskInput.fromObject({ step, execution: sfn.JsonPath.executionId, input: sfn.JsonPath.entirePayload, ...more });

  const task = (step: StepName, timeoutSeconds: number, comment: string) =>
    new LambdaInvoke(scope, step, {
      comment,
      lambdaFunction: steps,
      payload: payload(step),
      resultSelector: { 'Payload.$': '$.Payload' },
      taskTimeout: sfn.Timeout.duration(Duration.seconds(timeoutSeconds)),
      retryOnServiceExceptions: false,
    });

  const choice = (name: string, ways: Partial<Record<Next, sfn.IChainable>>, otherwise: sfn.IChainable) =>
    Object.entries(ways)
      .reduce(
        (state, [next, target]) => state.when(sfn.Condition.stringEquals('$.Payload.next', next), target),
        new sfn.Choice(scope, name),
      )
      .otherwise(otherwise);

  const pause = (name: string) =>
    new sfn.Wait(scope, name, { time: sfn.WaitTime.secondsPath('$.Payload.pauseSeconds') });

  const claim = task('Claim', 35, 'Is this our instance, and is nobody else draining it?');
  const deregister = task('DeregisterTargets', 40, 'Take the instance out of its load balancers');
  const poll = task('PollActiveWork', 35, "Read the instance's report");
  const heartbeat = task('RecordHeartbeat', 35, 'Keep the hook alive; every retry loop passes here');
  const complete = task('CompleteAction', 35, 'Tell Auto Scaling CONTINUE or ABANDON');
  const run = new LambdaInvoke(scope, 'RunDrain', {
    comment: 'Run a slice of the drain document, and sleep until it ends',
    lambdaFunction: steps,
    integrationPattern: sfn.IntegrationPattern.WAIT_FOR_TASK_TOKEN,
    // With waitSeconds in the payload too, the timeout's path holds whether it is read before or after Parameters.
    payload: payload('RunDrain', {
      taskToken: sfn.JsonPath.taskToken,
      waitSeconds: sfn.JsonPath.numberAt(WAIT_SECONDS),
    }),
    taskTimeout: sfn.Timeout.at(WAIT_SECONDS),
    resultPath: '$.wake',
    retryOnServiceExceptions: false,
  });
  const ended = {
    Drained: new sfn.Succeed(scope, 'Drained'),
    NotDrained: new sfn.Fail(scope, 'NotDrained', { errorPath: '$.Payload.outcome', causePath: '$.Payload.cause' }),
  };

  claim.next(
    choice(
      'Claimed?',
      { DeregisterTargets: deregister, Claim: pause('WaitToRecheck').next(claim) },
      new sfn.Succeed(scope, 'Ignored'),
    ),
  );
  // RecordHeartbeat can lead to every step, so it is the way on for whatever a Choice does not name.
  deregister.next(choice('Traffic closed?', { RunDrain: run, CompleteAction: complete }, heartbeat));
  run.next(poll);
  poll.next(choice('Finished?', { CompleteAction: complete, RunDrain: run }, heartbeat));
  heartbeat.next(pause('Pause')).next(choice('Resume at?', { DeregisterTargets: deregister, RunDrain: run }, complete));
  complete.next(choice('Outcome?', ended, heartbeat));

  // Claim ends the execution quietly if the new owner runs, and takes the drain back if it has died since.
  for (const state of [deregister, run, poll, heartbeat, complete]) {
    state.addCatch(claim, { errors: [TAKEN_OVER], resultPath: sfn.JsonPath.DISCARD });
  }
  run.addCatch(poll, { resultPath: '$.error' });
  deregister.addCatch(heartbeat, { resultPath: '$.error' });
  poll.addCatch(heartbeat, { resultPath: '$.error' });
  // When these run out of retries the execution fails at the task itself, where Redrive resumes.
  for (const state of [claim, heartbeat, complete]) {
    state.addRetry({ errors: [TAKEN_OVER, 'PermissionDenied'], maxAttempts: 0 });
    state.addRetry({ interval: Duration.seconds(1), maxDelay: Duration.seconds(15), maxAttempts: 8 });
  }
  return claim;
}
