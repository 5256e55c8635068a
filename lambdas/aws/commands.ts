import {
  SSMClient,
  SendCommandCommand,
  paginateDescribeInstanceInformation,
  paginateListCommandInvocations,
} from '@aws-sdk/client-ssm';
import { ENDED_COMMAND_STATUSES } from '../core/lifecycle';
import { ORDERS_PARAMETER, VOLUME_PARAMETER, formatOrders, formatVolume, type Order } from '../core/protocol';
import type { HeldVolume } from '../core/record';
import { clamp, secondsUntil } from '../core/schedule';
import { collect, lazyClient, type ClientConfig } from './client';
import { Combiner } from './combiner';

export interface Invocation {
  readonly ended: boolean;
  readonly status: string;
  /** What each step wrote to stdout. */
  readonly outputs: readonly string[];
}

// The agent appends a step's stderr to its stdout after this line. Users' commands write there.
const STDERR_MARK = '----------ERROR-------';

export function commandsApi(config: ClientConfig, combiner = new Combiner()) {
  const client = lazyClient(SSMClient, 'ssm', config);

  /** Of up to 50 instances. One that SSM has never seen is left out. */
  async function agents(instanceIds: string[]) {
    const pages = paginateDescribeInstanceInformation(
      { client: client(), pageSize: 50 },
      { Filters: [{ Key: 'InstanceIds', Values: instanceIds }] },
    );
    return collect(pages, (page) => page.InstanceInformationList);
  }

  return {
    agents,

    async send(document: string, order: Order, volume?: HeldVolume): Promise<string> {
      const sendAll = (orders: Order[]) =>
        client().send(
          new SendCommandCommand({
            DocumentName: document,
            InstanceIds: [...new Set(orders.map(({ instanceId }) => instanceId))],
            Parameters: {
              [ORDERS_PARAMETER]: [formatOrders(orders)],
              ...(volume && { [VOLUME_PARAMETER]: [formatVolume(volume)] }),
            },
            // Another command follows when this one's slice is over, so it need not wait much longer for the agent.
            TimeoutSeconds: clamp(
              2 * secondsUntil(Math.max(...orders.map(({ sliceUntil }) => sliceUntil)), Date.now()),
              120,
              3600,
            ),
            // By default, the first instance to fail or to be slow would keep the command from the rest.
            MaxConcurrency: '100%',
            MaxErrors: '100%',
            Comment: 'asg-drain',
          }),
        );
      const { Command } = await combiner.together(`send ${document} ${volume?.id}`, 50, order, sendAll);
      if (!Command?.CommandId) throw new Error('SSM gave no command id');
      return Command.CommandId;
    },

    /** Undefined for a moment after sending, as SSM's reads are eventually consistent. */
    async read(commandId: string, instanceId: string): Promise<Invocation | undefined> {
      const pages = paginateListCommandInvocations(
        { client: client() },
        { CommandId: commandId, InstanceId: instanceId, Details: true },
      );
      const [found] = await collect(pages, (page) => page.CommandInvocations);
      return (
        found && {
          ended: ENDED_COMMAND_STATUSES.includes(found.Status ?? ''),
          status: found.StatusDetails ?? found.Status ?? '',
          outputs: (found.CommandPlugins ?? []).map(({ Output = '' }) => Output.split(STDERR_MARK)[0] ?? ''),
        }
      );
    },

    async agent(instanceId: string): Promise<'online' | 'offline' | 'unregistered'> {
      const [found] = await agents([instanceId]);
      if (!found) return 'unregistered';
      return found.PingStatus === 'Online' ? 'online' : 'offline';
    },
  };
}
