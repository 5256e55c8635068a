/** The stack of `npm run test:aws`, through the real CDK CLI. moto runs no instance, so there is no trial. */
import { cdkIn, withStack } from '../aws/stack-life';
import { folderWith } from '../support/cli';
import { cdk, cdkEnvironment, REGION } from './support/aws';
import { startMoto } from './support/moto';
import { describeWith } from './support/tools';

describeWith(['python', 'aws'], 'the stack of test:aws in moto', (tools) => {
  test('is deployed and hands over its outputs, and a destroy that fails is reported', async () => {
    const [moto, home] = [await startMoto(tools.python), folderWith()];
    try {
      await cdk(['bootstrap'], home, moto.endpoint);
      const real = cdkIn(REGION, cdkEnvironment(home, moto.endpoint));
      const offline = (args) => real([...args, '--no-notices', ...(args[0] === 'deploy' ? ['--method=direct'] : [])]);
      const use = jest.fn();
      // moto deletes a stack's resources in no order, and then refuses the VPC's.
      await expect(withStack('drain-trial-0a1b2c3d', offline, use)).rejects.toThrow('could not be removed');
      expect(moto.log()).toContain('DependencyViolation');
      expect(Object.keys(use.mock.calls[0][0]).sort()).toEqual(['group', 'hook', 'table', 'targetGroup', 'url']);
    } finally {
      await moto.stop();
    }
  });
});
