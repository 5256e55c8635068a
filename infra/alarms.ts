import { Duration, Stack } from 'aws-cdk-lib';
import {
  Alarm,
  ComparisonOperator,
  MathExpression,
  TreatMissingData,
  type AlarmProps,
  type IMetric,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import type { CompanyRules } from './company';
import { metricOf } from './metrics';

const STUCK = 'an-instance-is-stuck';
const RETAINED = 'an-instance-is-retained-or-held';
const SILENT = 'the-reconciler-is-silent-or-events-are-lost';
const LOST = 'a-drain-was-lost';
const MINUTE = { period: Duration.minutes(1) };
/** A minute's period raises an alarm soon. Five of them keep it from flapping. */
const ANY_IN_FIVE = { evaluationPeriods: 5, datapointsToAlarm: 1 };

/** By metric: what any count of it means, and its runbook. */
const COUNTED: Record<string, [meaning: string, runbook: string]> = {
  StuckDrains: [
    'An instance waits on our hook, and its drain cannot run, keeps failing or has passed its deadline.',
    STUCK,
  ],
  DrainsNearDeadline: ['A drain has used three quarters of its time, and work remains.', STUCK],
  UncleanDrains: ['A drain ran out of time or failed, so work may have been cut short.', STUCK],
  LostDrains: ['A hook expired, or an instance ended before its drain or without one. Its work may be lost.', LOST],
  MissingPermissions: ["AWS denied the coordinator a call. Its log and the drain's record name the call.", STUCK],
  RetainedInstances: ['A drain was not clean, and its instance is kept running until a person ends it.', RETAINED],
  HeldInstances: [
    'An instance is to be retained, but its group has no retention policy. It is held meanwhile.',
    RETAINED,
  ],
  BlockedLaunches: ['A new instance waits for a volume that will not come free without a person.', RETAINED],
  BreakerTrips: [
    "A group's drains keep failing, so its refresh was stopped or its scale-in paused.",
    'errors-during-a-refresh',
  ],
};

/**
 * Failed executions, less those that show an unclean outcome. Such an end is counted just before its execution fails,
 * so one that the minute before had left over explains a failure too.
 */
function unexplainedFailures(hook: string, stateMachine: IStateMachine) {
  const math = (expression: string, usingMetrics: Record<string, IMetric>) =>
    new MathExpression({ expression, usingMetrics, ...MINUTE });
  const excess = math('FILL(failed, 0) - FILL(unclean, 0)', {
    failed: stateMachine.metricFailed(),
    unclean: metricOf(hook, 'UncleanEnds'),
  });
  const previous = math('excess - DIFF(excess)', { excess });
  return math('excess + IF(previous < 0, previous, 0)', { excess, previous });
}

interface AlarmsProps {
  readonly hook: string;
  readonly deadLetters: IQueue;
  readonly stateMachine: IStateMachine;
  readonly company: CompanyRules;
}

/** Tells a person when one is needed. */
export class Alarms extends Construct {
  readonly topic: ITopic;
  readonly silentReconciler: Alarm;

  constructor(scope: Construct, id: string, { hook, deadLetters, stateMachine, company }: AlarmsProps) {
    super(scope, id);
    this.topic = company.chooseTopic(() => this.createTopic());
    for (const [name, [meaning, runbook]] of Object.entries(COUNTED))
      this.add(name, meaning, runbook, { metric: metricOf(hook, name, MINUTE), ...ANY_IN_FIVE });
    this.add('FailedExecutions', 'An execution of the workflow failed before its drain had an outcome.', STUCK, {
      metric: unexplainedFailures(hook, stateMachine),
      ...ANY_IN_FIVE,
    });
    this.add('DeadLetters', 'An event could not be delivered to the coordinator.', SILENT, {
      metric: deadLetters.metricApproximateNumberOfMessagesVisible(),
    });
    this.add('ReconcileFailures', 'The reconciler has been failing to attach a group or restart a drain.', SILENT, {
      metric: metricOf(hook, 'ReconcileFailures', MINUTE),
      evaluationPeriods: 3,
    });
    this.add(
      'UnknownWorkloads',
      'The tag of a group or load balancer names no workload, so drains may miss it.',
      'a-tag-names-no-workload',
      {
        metric: metricOf(hook, 'UnknownWorkloads', MINUTE),
        // Another coordinator needs a minute or two to put its hook on a new group.
        evaluationPeriods: 4,
        datapointsToAlarm: 3,
      },
    );
    const silence =
      'No sweep has ended for four minutes. Lambda, DynamoDB or Auto Scaling may be failing, and drains with them.';
    this.silentReconciler = this.add('SilentReconciler', silence, SILENT, {
      // Where data is missing, CloudWatch would go on judging by older data for some minutes.
      metric: new MathExpression({
        expression: 'FILL(sweeps, 0)',
        usingMetrics: { sweeps: metricOf(hook, 'Sweeps') },
        ...MINUTE,
      }),
      evaluationPeriods: 4,
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      treatMissingData: TreatMissingData.BREACHING,
    });
  }

  private add(id: string, meaning: string, runbook: string, props: Pick<AlarmProps, 'metric'> & Partial<AlarmProps>) {
    const alarm = new Alarm(this, id, {
      alarmDescription: `${meaning} Start with \`npx asg-drain status\`. Runbook: docs/operate/alarms.md#${runbook} in the asg-drain package.`,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...props,
    });
    alarm.addAlarmAction(new SnsAction(this.topic));
    return alarm;
  }

  private createTopic(): ITopic {
    const topic = new Topic(this, 'Topic', { enforceSSL: true });
    // The policy that enforces TLS replaces the default one, which let the account's alarms publish.
    topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [topic.topicArn],
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
      }),
    );
    return topic;
  }
}
