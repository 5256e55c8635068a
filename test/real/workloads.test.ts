import { isGood } from '../../rehearsal/rehearse';
import { folderWith, run } from '../support/cli';

const DRAINED = { outcome: 'drained', result: 'CONTINUE' };

test.concurrent('a queue worker finishes what it holds, and no job is lost or repeated', async () => {
  const { code, json } = await run(['rehearse', 'queue-worker', '--json']);
  expect(json).toMatchObject({ jobs: { lost: 0, duplicated: 0 }, drains: [DRAINED] });
  expect(json.jobs.done).toBeGreaterThan(3);
  expect(code).toBe(0);
});

test.concurrent('a batch job checkpoints at its deadline, and resumes on another instance', async () => {
  const { code, json, stderr } = await run(['rehearse', 'batch', '--json']);
  expect(json).toMatchObject({
    jobs: { done: 1, lost: 0, duplicated: 0 },
    drains: [{ outcome: 'deadline', result: 'CONTINUE', heartbeats: 1 }],
  });
  const [, resumedOn, step] = /(i-\S+).* job-1 at step (\d+)/.exec(stderr.match(/.*takes up.*/g).at(-1));
  expect(json.drains[0].instanceId).not.toContain(resumedOn.slice(-4));
  expect(Number(step)).toBeGreaterThan(0);
  expect(code).toBe(0);

  const failedStop = { ...json.drains[0], steps: [...json.drains[0].steps, { name: 'Stop', status: 'failed' }] };
  expect(isGood(json, {})).toBe(false);
  expect(isGood({ ...json, drains: [failedStop] }, { plansForDeadline: true })).toBe(false);
});

test.concurrent(
  'an API and a worker leave together with no loss, and with both kinds without the coordinator',
  async () => {
    const { code, json } = await run(['rehearse', 'case-study', '--compare', '--json']);
    expect(json).toMatchObject({
      requests: { failed: 0 },
      jobs: { done: 4, lost: 0, duplicated: 0 },
      drains: [DRAINED, DRAINED],
      withoutCoordinator: { jobs: { done: 4, lost: 0 } },
    });
    expect(json.withoutCoordinator.requests.failed).toBeGreaterThan(0);
    expect(json.withoutCoordinator.jobs.duplicated).toBeGreaterThan(0);
    expect(code).toBe(0);
  },
);

test.concurrent(
  'ECS tasks move to another instance with no loss, and lose requests without the coordinator',
  async () => {
    const { code, json } = await run(['rehearse', 'ecs', '--compare', '--json']);
    expect(json).toMatchObject({ requests: { failed: 0 }, drains: [DRAINED] });
    expect(json.withoutCoordinator.requests.failed).toBeGreaterThan(0);
    expect(code).toBe(0);
  },
);

test.concurrent('pods move one at a time, as their disruption budget allows, with no loss', async () => {
  const { code, json, stderr } = await run(['rehearse', 'eks', '--json']);
  expect(json).toMatchObject({ requests: { failed: 0 }, drains: [DRAINED] });
  expect(json.requests.sent).toBeGreaterThan(0);
  expect(stderr).toMatch(/an eviction is refused([^]*api-\d gets SIGTERM){2}/);
  expect(code).toBe(0);
});

test.concurrent('a cluster refuses a fault and steps that would have nothing to act on', async () => {
  const workloads = { nodes: { preset: 'ecs', cluster: 'shop', flushLogs: { run: 'true' } } };
  const cwd = folderWith({ 'asg-drain.yaml': JSON.stringify({ workloads }) });
  const refusal = (reason) => ({ code: 2, stderr: expect.stringContaining(reason) });
  expect(await run(['rehearse', '--app', 'true'], { cwd })).toMatchObject(refusal('has steps on the instance'));
  expect(await run(['rehearse', 'eks', '--fault', 'agent-offline'])).toMatchObject(refusal('sends none'));
});
