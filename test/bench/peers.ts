/** The contenders. Each gets a terminate hook of its own and completes it through the same local cloud. */
import { execFileSync, spawn } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { ECS } from '@aws-sdk/client-ecs';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { sleep } from '../../rehearsal/clock';
import { LATENCIES } from './world';

export const PEER_HOOK = { name: 'peer', heartbeatSeconds: 900, defaultResult: 'CONTINUE' };

const CDK_HOOK = join(
  PACKAGE_ROOT,
  'node_modules/aws-cdk-lib/custom-resource-handlers/dist/aws-ecs/lambda-source/index.py',
);

const opened = (cloud, instance) =>
  cloud.until(() => cloud.actions.find(({ instanceId }) => instanceId === instance.id));

/** The CDK's ECS drain hook, unmodified, in Python. The pipes block, so no virtual time passes while it computes. */
export async function cdkHook(cloud, instance, cluster) {
  const action = await opened(cloud, instance);
  await sleep(LATENCIES.eventMs + LATENCIES.invokeMs);
  const clients = {
    ecs: new ECS(cloud.clientConfig('peer')),
    autoscaling: new AutoScaling(cloud.clientConfig('peer')),
  };
  const message = {
    EC2InstanceId: instance.id,
    LifecycleHookName: action.hook,
    LifecycleActionToken: action.token,
    AutoScalingGroupName: action.group,
  };
  const event = { Records: [{ Sns: { TopicArn: 'topic', Message: JSON.stringify(message) } }] };
  const folder = mkdtempSync(join(tmpdir(), 'asg-drain-bench-'));
  const pipes = ['requests', 'answers'].map((name) => join(folder, name));
  execFileSync('mkfifo', pipes);
  execFileSync('python3', ['--version']);
  const args = [join(PACKAGE_ROOT, 'test/bench/bridge.py'), ...pipes, CDK_HOOK, JSON.stringify(event)];
  spawn('python3', args, { env: { ...process.env, CLUSTER: cluster }, stdio: ['ignore', 'ignore', 'inherit'] });
  const [requests, answers] = [openSync(pipes[0], 'r'), openSync(pipes[1], 'w')];
  const buffer = Buffer.alloc(65_536);
  try {
    for (let done = false; !done;) {
      const request = JSON.parse(buffer.toString('utf8', 0, readSync(requests, buffer)));
      done = request.done;
      const method = request.action?.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
      const answer = method
        ? await clients[request.service][method](request.input)
        : await sleep((request.sleep ?? 0) * 1000);
      writeSync(answers, `${JSON.stringify(answer ?? null)}\n`);
    }
  } finally {
    [requests, answers].forEach((pipe) => closeSync(pipe));
    rmSync(folder, { recursive: true });
  }
}

const complete = (cloud, { group, hook, instanceId }) =>
  new AutoScaling(cloud.clientConfig('peer')).completeLifecycleAction({
    AutoScalingGroupName: group,
    LifecycleHookName: hook,
    InstanceId: instanceId,
    LifecycleActionResult: 'CONTINUE',
  });

/** Our rendering of a common script. It runs on the instance, so it pays for no event and no SSM. */
export async function pollingScript(cloud, instance) {
  const action = await opened(cloud, instance);
  while (instance.app.activeWork !== 0) await sleep(5000);
  await complete(cloud, action);
}

/** Our rendering of the other: it sleeps between its steps, whatever the app is doing. */
export async function sleepingScript(cloud, instance) {
  const action = await opened(cloud, instance);
  for (const seconds of [5, 30, 10]) await sleep(seconds * 1000);
  await complete(cloud, action);
}
