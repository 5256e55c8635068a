import { Duration } from 'aws-cdk-lib';
import { Metric, type MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { METRICS_NAMESPACE } from '../lambdas/core/names';

export interface DrainMetricOptions extends MetricOptions {
  /**
   * Limits the metric to the workload with this name.
   * @default - all workloads
   */
  readonly workload?: string;
}

/** One of the coordinator's metrics: by default its sum over five minutes. */
export function metricOf(hook: string, metricName: string, { workload, ...options }: DrainMetricOptions = {}): Metric {
  const dimensionsMap = { service: hook, ...(workload && { Workload: workload }) };
  return new Metric({
    namespace: METRICS_NAMESPACE,
    metricName,
    dimensionsMap,
    statistic: 'Sum',
    period: Duration.minutes(5),
    ...options,
  });
}
