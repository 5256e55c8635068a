import { join } from 'node:path';
import { chooseGameDay } from '../../cli/rehearse/choose';
import { run } from '../support/cli';
import { ownApp, project } from '../rehearse/project';

const withOwnApp = (more, trigger = undefined) => ({
  app: ['node app.js'],
  config: join(project({ deadline: '10m', more }), 'asg-drain.yaml'),
  trigger,
});

test('a Spot warning drains the own app through its second port, and its replacement is launched by the hook', async () => {
  const cwd = project({ more: '    stopAdmission: { post: /drain, port: 3001 }\n    launch: {}\n' });
  const { code, json, stderr } = await run([...ownApp, '--trigger', 'SPOT'], { cwd });
  expect(json).toMatchObject({
    requests: { failed: 0 },
    drains: [{ outcome: 'drained', reason: 'spot' }],
    launches: [{ outcome: 'ready' }],
  });
  expect(json.drains[0].steps).toContainEqual(expect.objectContaining({ name: 'StopAdmission', status: 'ok' }));
  expect(stderr).toContain('PORT_3001');
  expect(code).toBe(0);
});

test.each([
  [undefined, { trigger: 'meteor' }, /no trigger "meteor".*spot.*unhealthy/],
  ['warm-pool', { trigger: 'spot' }, /only with the trigger scale-in.*queue-worker/],
  ['stateful', { trigger: 'scale-in' }, /only with the trigger refresh/],
  ['spot', { app: ['node app.js'] }, /--trigger spot/],
  [undefined, withOwnApp('    volume: { mount: /data }\n'), /has a volume.*rehearse stateful/],
  [undefined, withOwnApp('    maintenance: ignore\n', 'maintenance'), /maintenance: replace/],
])('refusal %# gives the remedy', (gameDay, choice, message) =>
  expect(chooseGameDay(gameDay, choice)).rejects.toMatchObject({
    code: 'commander.invalidArgument',
    message: expect.stringMatching(message),
  }),
);
