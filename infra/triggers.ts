import { Duration } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction, SfnStateMachine } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { DEAD_STATES, ENDED_COMMAND_STATUSES } from '../lambdas/core/lifecycle';
import { COMMAND_EVENT, INSTANCE_STATE_EVENT, TERMINATE_EVENT } from '../lambdas/core/names';
import { acknowledge } from './nag';

interface TriggersProps {
  readonly hook: string;
  readonly stateMachine: IStateMachine;
  readonly steps: IFunction;
  readonly reconciler: IFunction;
}

/** The events that start a drain, wake one, and run the sweep. */
export class Triggers extends Construct {
  readonly deadLetters: Queue;

  constructor(scope: Construct, id: string, { hook, stateMachine, steps, reconciler }: TriggersProps) {
    super(scope, id);
    this.deadLetters = new Queue(this, 'DeadLetters', {
      retentionPeriod: Duration.days(14),
      encryption: QueueEncryption.SQS_MANAGED,
      enforceSSL: true,
    });
    acknowledge(this.deadLetters, 'SQS3', 'This is the dead-letter queue.');

    new Rule(this, 'Hook', {
      description: 'Starts a drain when an instance waits on our terminate hook',
      eventPattern: {
        source: ['aws.autoscaling'],
        detailType: [TERMINATE_EVENT],
        detail: { LifecycleHookName: [hook] },
      },
      // The sweep has long since found the instance of an event that is older.
      targets: [
        new SfnStateMachine(stateMachine, { deadLetterQueue: this.deadLetters, maxEventAge: Duration.minutes(15) }),
      ],
    });

    // A late wake is of no use: the wait has a timeout of its own.
    const wake = new LambdaFunction(steps, { maxEventAge: Duration.minutes(5) });
    new Rule(this, 'CommandEnded', {
      description: 'Wakes a drain when a command ends on its instance',
      eventPattern: { source: ['aws.ssm'], detailType: [COMMAND_EVENT], detail: { status: ENDED_COMMAND_STATUSES } },
      targets: [wake],
    });
    new Rule(this, 'InstanceDied', {
      description: 'Wakes a drain when its instance stops under it',
      eventPattern: { source: ['aws.ec2'], detailType: [INSTANCE_STATE_EVENT], detail: { state: DEAD_STATES } },
      targets: [wake],
    });

    new Rule(this, 'Sweep', {
      description: 'Runs the reconciler',
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [new LambdaFunction(reconciler, { maxEventAge: Duration.minutes(1) })],
    });
  }
}
