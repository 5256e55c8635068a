import { Duration } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction, SfnStateMachine } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { DEAD_STATES, ENDED_COMMAND_STATUSES } from '../lambdas/core/lifecycle';
import {
  COMMAND_EVENT,
  HEALTH_EVENT,
  INSTANCE_STATE_EVENT,
  LAUNCHED_EVENT,
  LAUNCH_EVENT,
  REBALANCE_EVENT,
  RESERVATION_EVENT,
  SPOT_EVENT,
  TERMINATED_EVENTS,
  TERMINATE_EVENT,
  launchHookOf,
} from '../lambdas/core/names';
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

    // The sweep has long since found the instance of an event that is older.
    const start = new SfnStateMachine(stateMachine, {
      deadLetterQueue: this.deadLetters,
      maxEventAge: Duration.minutes(15),
    });
    new Rule(this, 'Hook', {
      description: 'Starts the workflow when an instance waits on an asg-drain lifecycle hook',
      eventPattern: {
        source: ['aws.autoscaling'],
        detailType: [TERMINATE_EVENT, LAUNCH_EVENT],
        detail: { LifecycleHookName: [hook, launchHookOf(hook)] },
      },
      targets: [start],
    });
    new Rule(this, 'Spot', {
      description: 'Starts a drain when Spot is about to take an instance back',
      eventPattern: { source: ['aws.ec2'], detailType: [SPOT_EVENT] },
      targets: [start],
    });

    // A late wake is of no use: the wait has a timeout of its own.
    const wake = new LambdaFunction(steps, { maxEventAge: Duration.minutes(5) });
    new Rule(this, 'CommandEnded', {
      description: 'Wakes a drain when a command ends on its instance',
      eventPattern: { source: ['aws.ssm'], detailType: [COMMAND_EVENT], detail: { status: ENDED_COMMAND_STATUSES } },
      targets: [wake],
    });
    new Rule(this, 'InstanceDied', {
      description: 'Wakes a drain when EC2 stops or terminates its instance',
      eventPattern: { source: ['aws.ec2'], detailType: [INSTANCE_STATE_EVENT], detail: { state: DEAD_STATES } },
      targets: [wake],
    });

    new Rule(this, 'Terminated', {
      description: "Adds Auto Scaling's reason to a drain's record",
      eventPattern: { source: ['aws.autoscaling'], detailType: TERMINATED_EVENTS },
      targets: [wake],
    });

    // These replace an instance in service, so they never pass through an input that a person can type.
    const warn = new LambdaFunction(reconciler, { deadLetterQueue: this.deadLetters });
    new Rule(this, 'Rebalance', {
      description: 'Replaces a Spot instance at risk, if its workload asks for that',
      eventPattern: { source: ['aws.ec2'], detailType: [REBALANCE_EVENT] },
      targets: [warn],
    });
    new Rule(this, 'Reservation', {
      description: 'Starts a drain when an interruptible Capacity Reservation is about to take an instance back',
      eventPattern: { source: ['aws.ec2'], detailType: [RESERVATION_EVENT] },
      targets: [warn],
    });
    new Rule(this, 'Maintenance', {
      description: 'Replaces an instance ahead of its scheduled maintenance',
      eventPattern: {
        source: ['aws.health'],
        detailType: [HEALTH_EVENT],
        detail: { service: ['EC2'], eventTypeCategory: ['scheduledChange'] },
      },
      targets: [warn],
    });

    new Rule(this, 'Launched', {
      description: 'Attaches a new group at its first launch',
      eventPattern: { source: ['aws.autoscaling'], detailType: [LAUNCHED_EVENT] },
      targets: [new LambdaFunction(reconciler, { maxEventAge: Duration.minutes(1) })],
    });

    new Rule(this, 'Sweep', {
      description: 'Runs the reconciler',
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [new LambdaFunction(reconciler, { maxEventAge: Duration.minutes(1) })],
    });
  }
}
