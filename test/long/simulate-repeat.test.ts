import { runOnce } from '../../rehearsal/simulation/run';
import { trace } from '../../rehearsal/simulation/trace';
import { expectAllowed } from '../support/iam';

test('a seed repeats its run exactly, whatever ran before, and its calls are within the policies', async () => {
  const stories = new Map();
  for (const seed of [3, 4, 5, 5, 3, 4]) {
    await runOnce(seed, async (evidence) => {
      expect(trace(evidence)).toEqual(stories.get(seed) ?? trace(evidence));
      stories.set(seed, trace(evidence));
      await expectAllowed(evidence.deployment.stack.policies, evidence.cloud.calls);
    }).then(({ violations }) => expect(violations).toEqual([]));
  }
  expect(stories.get(3)).not.toEqual(stories.get(4));
});
