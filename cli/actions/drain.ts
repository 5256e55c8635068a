import { isRetained } from '../../lambdas/core/lifecycle';
import { connect } from '../account';
import { change, type ChangeOptions } from '../account/change';
import { ourCommand } from '../account/command-line';
import { ask } from '../ask';
import { memberNamed } from './targets';

export async function run(options: ChangeOptions & { decrement?: boolean }, instanceId: string): Promise<boolean> {
  const account = await connect(options);
  const { group, state } = await memberNamed(account, instanceId);
  if (state !== 'InService' && state !== 'Standby') {
    const next = ourCommand(options, isRetained(state) ? 'release' : 'diagnose', instanceId);
    throw new Error(`${instanceId} is ${state}, not in service. Try: ${next}`);
  }
  if (!(await account.hooks.list(group))?.has(account.hook)) {
    const next = ourCommand(options, 'attach', group);
    throw new Error(
      `${group} lacks this coordinator's lifecycle hook, so ${instanceId} would be terminated without a drain. First attach the group: ${next}`,
    );
  }
  const decrement =
    options.decrement ?? (await ask('Should the group shrink by one?', '--decrement or --no-decrement'));
  return change(account, options, {
    summary: `Drain and terminate ${instanceId}. The group ${group} ${decrement ? 'shrinks by one' : 'launches a replacement'}.`,
    data: { instanceId, group, decrement },
    async make() {
      await account.capacity.terminate(group, instanceId, { shrink: decrement });
      return { message: `${instanceId} is leaving. To follow it: ${ourCommand(options, 'status', '--watch')}` };
    },
  });
}
