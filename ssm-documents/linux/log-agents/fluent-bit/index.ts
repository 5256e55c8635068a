import { toMs } from '../../../meanings';
import { requestPart, variables } from '../../parts';
import { logAgent } from '../log-agent';

export const fluentBit = logAgent({
  keys: {
    /**
     * Fluent Bit's systemd unit.
     * @default fluent-bit
     */
    service: { type: 'unitName' },
    /**
     * The port of Fluent Bit's HTTP server. `storage.metrics` must be on.
     * @default 2020
     */
    port: { type: 'port' },
    /**
     * How long the app's last log line may take to show in Fluent Bit's metrics.
     * @default 6s
     */
    settle: { type: 'duration' },
  },
  defaultTimeoutSeconds: 30,
  resolve: ({ service = 'fluent-bit', port = 2020, settle = 6 }, timeoutSeconds) => ({
    timeoutSeconds,
    service,
    port,
    settleSeconds: settle,
  }),
  problems({ timeoutSeconds, settleSeconds }, spell) {
    // The last fifth of the timeout is for Fluent Bit's stop.
    if (timeoutSeconds * 0.8 > settleSeconds) return [];
    return [
      {
        message: `has no time left for a proof after its settle of ${spell(settleSeconds)}`,
        found: `a timeout of ${spell(timeoutSeconds)}`,
        fix: `Set its timeout to ${spell(2 * settleSeconds)}.`,
      },
    ];
  },
  parts: ({ service, port, settleSeconds }) => [
    variables({ fluent_bit_unit: service, fluent_bit_settle_ms: toMs(settleSeconds) }),
    { files: ['probes/ask', 'probes/json', 'probes/metric', 'supervisors/systemd'] },
    requestPart('backlog', 'GET', '/api/v1/storage', { port }),
    requestPart('drops', 'GET', '/api/v1/metrics/prometheus', { port }),
  ],
  stoppedUnit: ({ service }) => service,
  prepareVariables: (settings) => ({ fluent_bit_ms: toMs(settings?.timeoutSeconds) }),
  resumeVariables: ({ service }) => ({ fluent_bit_unit: service }),
});
