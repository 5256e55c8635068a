import { toMs } from '../../../meanings';
import { variables } from '../../parts';
import { logAgent } from '../log-agent';

export const cloudWatchAgent = logAgent({
  keys: {
    /**
     * The log files that must be shipped to their end. A path with `*` or `?` means the matching files that the agent
     * follows. Required.
     */
    files: { type: 'filePaths', isRequired: true },
    /**
     * The directory in which the agent notes how much of each file it has shipped.
     * @default /opt/aws/amazon-cloudwatch-agent/logs/state
     */
    stateDirectory: { type: 'filePath' },
  },
  defaultTimeoutSeconds: 30,
  resolve: ({ files, stateDirectory = '/opt/aws/amazon-cloudwatch-agent/logs/state' }, timeoutSeconds) => ({
    timeoutSeconds,
    files,
    stateDirectory,
  }),
  parts: ({ timeoutSeconds, files, stateDirectory }) => [
    variables({
      cloud_watch_ms: toMs(timeoutSeconds),
      cloud_watch_files: files.join('\n'),
      cloud_watch_state: stateDirectory,
    }),
    { files: ['log-agents/cloud-watch-agent/config', 'log-agents/cloud-watch-agent/state'] },
  ],
});
