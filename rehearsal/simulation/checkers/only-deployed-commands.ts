import { ORDERS_PARAMETER, ORDERS_PATTERN } from '../../../lambdas/core/protocol';
import type { Checker } from '../evidence';
import { POISON } from '../incidents';

export const onlyDeployedCommands: Checker = function* ({ cloud, fleet }) {
  for (const { action, input, error } of cloud.calls.filter(({ service }) => service === 'ssm')) {
    if (JSON.stringify(input).includes(POISON)) yield `text from an event reached ${action}`;
    if (action !== 'SendCommand') continue;
    const { [ORDERS_PARAMETER]: [orders = ''] = [], ...others } = input.Parameters as Record<string, string[]>;
    if (!fleet.workloadOf(input.DocumentName as string) || error === 'InvalidDocument')
      yield 'a document that is not deployed was sent';
    if (!new RegExp(ORDERS_PATTERN).test(orders) || Object.keys(others).length > 0)
      yield 'a command carried more than its orders';
  }
};
