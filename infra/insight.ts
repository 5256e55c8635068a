import { Duration } from 'aws-cdk-lib';
import { Dashboard, GraphWidget, MathExpression, Metric, type IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import { CfnQueryDefinition, type ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { METRICS_NAMESPACE } from '../lambdas/core/names';
import { metricOf, type DrainMetricOptions } from './metrics';

const QUERIES = {
  'One instance':
    'fields @timestamp, step, message, problem, outcome | filter instanceId = "i-REPLACE" | sort @timestamp asc',
  'Unclean drains':
    'fields @timestamp, instanceId, workload, outcome, cause.step, cause.message | filter message = "Drain ended" and outcome in ["deadline", "failed"] | sort @timestamp desc',
  'Commonest problems':
    'filter message = "Problem" | stats count(*) as times by workload, step, problem | sort times desc',
  'Duration by version':
    'filter message = "Drain ended" | stats count(*), avg(durationSeconds), pct(durationSeconds, 95) by workload, appVersion, launchTemplateVersion',
};

/** The dashboard, where each graph answers one question, and the saved log queries. */
export class Insight extends Construct {
  readonly dashboard: Dashboard;

  constructor(scope: Construct, id: string, { hook, logGroup }: { hook: string; logGroup: ILogGroup }) {
    super(scope, id);
    const own = (name: string, label: string, options?: DrainMetricOptions) =>
      metricOf(hook, name, { label, ...options });
    // A count of 0 is not published, and a graph would join the points on either side of the gap.
    const count = (name: string, label: string, options?: DrainMetricOptions) => {
      const id = `count${name}`;
      const metric = own(name, label, options);
      const { period } = metric;
      return new MathExpression({ expression: `FILL(${id}, 0)`, usingMetrics: { [id]: metric }, label, period });
    };
    const sumOf = (search: string, label: string) =>
      new MathExpression({ expression: `SUM(SEARCH('${search}', 'Sum', 300))`, label });
    const graph = (title: string, left: IMetric[], right?: IMetric[]) =>
      new GraphWidget({ title, left, right, width: 8, leftYAxis: { min: 0 }, rightYAxis: { min: 0 } });
    const started = count('DrainsStarted', 'drains started');
    const open = count('OpenDrains', 'draining', { statistic: 'Maximum', period: Duration.minutes(1) });

    this.dashboard = new Dashboard(this, 'Dashboard', {
      defaultInterval: Duration.hours(12),
      widgets: [
        [
          graph('How many are draining now?', [open]),
          graph('How long does a drain take?', [
            own('DrainDuration', 'mean', { statistic: 'Average' }),
            own('DrainDuration', 'p95', { statistic: 'p95' }),
          ]),
          graph('How many ran out of time?', [
            count('DeadlinesMissed', 'out of time'),
            count('UncleanDrains', 'not clean'),
            started,
          ]),
        ],
        [
          graph(
            'Do draining instances still get traffic?',
            [count('LateWork', 'work that arrived after settle')],
            [started],
          ),
          graph(
            'Did duplicate jobs rise after a scale-in?',
            [
              new Metric({
                namespace: METRICS_NAMESPACE,
                metricName: 'DuplicateJobs',
                statistic: 'Sum',
                label: 'duplicate jobs, as apps report them',
              }),
              count('UnknownItems', 'items left unknown'),
            ],
            [started],
          ),
          graph('Are ECS or EKS drains blocked?', [count('BlockedDrains', 'checks that found a blocked drain')]),
        ],
        [
          graph(
            'Did a refresh raise errors?',
            ['ELB', 'Target'].map((source) =>
              sumOf(
                `{AWS/ApplicationELB,LoadBalancer} MetricName="HTTPCode_${source}_5XX_Count"`,
                `5xx from ${source === 'ELB' ? 'load balancers' : 'targets'}`,
              ),
            ),
            [count('RefreshedInstances', 'instances refreshed'), count('FailedLaunches', 'failed launches')],
          ),
        ],
      ],
    });
    for (const [name, queryString] of Object.entries(QUERIES)) {
      new CfnQueryDefinition(this, name, {
        name: `${hook}/${name}`,
        queryString,
        logGroupNames: [logGroup.logGroupName],
      });
    }
  }
}
