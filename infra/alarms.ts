import { Duration, Stack } from 'aws-cdk-lib';
import { Alarm, Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic, type ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { METRICS_NAMESPACE } from '../lambdas/core/names';

const ALARMS = {
  HeldInstances: 'An instance is to be retained, but its group has no retention policy. It is held meanwhile.',
  RetainedInstances: 'A drain was not clean, and its instance is kept running until a person ends it.',
  BlockedLaunches: 'A new instance waits for a volume that will not come free without a person.',
  BreakerTrips: "A group's drains keep failing, so its refresh was stopped or its scale-in paused.",
  StuckDrains: 'A drain keeps failing, and its restarts are used up. Its hook will expire.',
};

/** Tells a person when one is needed. */
export class Alarms extends Construct {
  readonly topic: ITopic;

  constructor(scope: Construct, id: string, { hook, topic }: { hook: string; topic?: ITopic }) {
    super(scope, id);
    this.topic = topic ?? this.createTopic();
    for (const [metricName, alarmDescription] of Object.entries(ALARMS)) {
      const dimensionsMap = { service: hook };
      new Alarm(this, metricName, {
        alarmDescription,
        metric: new Metric({
          namespace: METRICS_NAMESPACE,
          metricName,
          dimensionsMap,
          statistic: 'Sum',
          period: Duration.minutes(5),
        }),
        threshold: 1,
        evaluationPeriods: 1,
        treatMissingData: TreatMissingData.NOT_BREACHING,
      }).addAlarmAction(new SnsAction(this.topic));
    }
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
