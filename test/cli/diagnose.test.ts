import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AutoScalingClient, PutLifecycleHookCommand, StartInstanceRefreshCommand } from '@aws-sdk/client-auto-scaling';
import { connect } from '../../cli/account';
import { CHECKS, findingsOf as findingsFrom } from '../../cli/diagnose/checks';
import { gather } from '../../cli/diagnose/evidence';
import { COMMAND_EVENT, TERMINATE_EVENT } from '../../lambdas/core/names';
import { sleep, withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud, TERMINATING } from '../../rehearsal/cloud';
import { functions } from '../../rehearsal/functions';
import { Fleet } from '../../rehearsal/model/fleet';
import { DRAIN_STEPS, LAUNCH_STEPS } from '../../ssm-documents/steps';
import { api, helpers, HOUR, launching, MINUTE, release, SECOND, tagged } from '../support/scenario';

/** Every finding of this file's stories. */
const seen = [];
async function findingsOf(evidence) {
  const findings = await findingsFrom(evidence);
  seen.push(...findings);
  return findings;
}

/** Plays a story in which `look` gives the checks that fire, with harmless ones in brackets. */
function story(name, play, groupOptions = undefined) {
  test(name, async () => {
    const deployed = release({ api });
    const cloud = new LocalCloud({ functions });
    await withVirtualClock(async () => {
      try {
        const fleet = new Fleet(cloud);
        const group = cloud.addGroup({ name: 'api', tags: { ...tagged }, ...groupOptions?.(cloud, fleet) });
        const scene = helpers(fleet, group, await fleet.deploy(deployed));
        const account = await connect({}, cloud.clientConfig());
        const evidence = (instance, queues = []) => gather(account, instance.id, queues);
        const findings = async (instance, queues = []) => findingsOf(await evidence(instance, queues));
        const look = async (instance, queues = []) =>
          (await findings(instance, queues)).map(({ check, harmless }) => (harmless ? `(${check})` : check));
        const leave = async (options, waitMs) => {
          const instance = scene.add(options);
          cloud.scaleIn(instance);
          await sleep(waitMs);
          return instance;
        };
        const after = (instance) => scene.decided(instance).then(() => look(instance));
        const scaling = new AutoScalingClient(cloud.clientConfig());
        await play({ ...scene, account, evidence, findings, look, leave, after, scaling });
      } finally {
        cloud.close();
      }
    });
  });
}

const losing = (type) => ({ event: (event) => (event['detail-type'] === type ? [] : undefined) });

story('finds nothing wrong with a sound drain, before, during or after', async ({ add, cloud, look, after }) => {
  const instance = add({ workMs: 90 * SECOND });
  expect(await look(instance)).toEqual([]);
  cloud.scaleIn(instance);
  for (const waitMs of [20 * SECOND, 50 * SECOND]) {
    await sleep(waitMs);
    expect(await look(instance)).toEqual(['(still-waiting)']);
  }
  expect(await after(instance)).toEqual([]);
});

describe('names the cause, during and afterwards, of', () => {
  story('a repeated event', async ({ cloud, leave, look, after }) => {
    cloud.faults = { event: () => [0, 300] };
    const instance = await leave({ workMs: 20 * SECOND }, 5 * SECOND);
    expect(await look(instance)).toEqual(['(event-repeated)', '(still-waiting)']);
    expect(await after(instance)).toEqual(['(event-repeated)']);
  });

  story('a lost event', async ({ cloud, leave, look, after }) => {
    cloud.faults = losing(TERMINATE_EVENT);
    const instance = await leave({}, 10 * SECOND);
    expect(await look(instance)).toEqual(['event-lost']);
    expect(await after(instance)).toEqual(['(event-lost)']);
  });

  story("a command's lost event", async ({ cloud, leave, look, after }) => {
    cloud.faults = losing(COMMAND_EVENT);
    const instance = await leave({}, 20 * SECOND);
    expect(await look(instance)).toEqual(['command-event-lost']);
    expect(await after(instance)).toEqual(['(command-event-lost)']);
  });

  story('an offline agent', async ({ leave, look, after }) => {
    const instance = await leave({ agent: 'offline' }, 10 * SECOND);
    expect(await look(instance)).toEqual(['agent-offline']);
    expect(await after(instance)).toEqual(['agent-offline']);
  });

  story('a stuck agent', async ({ leave, look, after }) => {
    const instance = await leave({ agent: 'stuck' }, 2 * MINUTE);
    expect((await look(instance))[0]).toBe('command-stuck');
    expect(await after(instance)).toEqual(['command-stuck']);
  });

  story('a crash that only the history knows', async ({ cloud, leave, findings, after }) => {
    let crashes = 1;
    cloud.faults = {
      call: ({ action, instanceId }) =>
        action === 'PutItem' && instanceId && crashes-- > 0 ? { kill: 'after' } : undefined,
    };
    const instance = await leave({ workMs: 20 * SECOND }, 5 * SECOND);
    expect((await findings(instance))[0]).toMatchObject({
      check: 'lambda-crashed',
      evidence: [expect.stringMatching(/^Claim failed with Runtime.ExitError/)],
    });
    expect(await after(instance)).toEqual(['(lambda-crashed)']);
  });

  story("throttling that the SDK's retry hides", async ({ cloud, leave, findings, after }) => {
    let throttles = 1;
    cloud.faults = {
      call: ({ action }) => (action === 'SendCommand' && throttles-- > 0 ? { error: 'throttle' } : undefined),
    };
    const instance = await leave({ workMs: 20 * SECOND }, 5 * SECOND);
    expect((await findings(instance))[0].evidence).toEqual(['Throttled at least once: ssm:SendCommand']);
    expect(await after(instance)).toEqual(['(throttled)']);
  });

  story('a denied completion', async ({ cloud, leave, findings, after }) => {
    cloud.faults = { call: ({ action }) => (action === 'CompleteLifecycleAction' ? { error: 'denied' } : undefined) };
    const instance = await leave({}, 10 * SECOND);
    expect(await findings(instance)).toMatchObject([
      {
        cause: 'The coordinator is denied autoscaling:CompleteLifecycleAction.',
        next: `asg-drain replay ${instance.id}`,
      },
      { check: 'execution-dead' },
    ]);
    cloud.faults = {};
    expect(await after(instance)).toEqual(['(permission-denied)']);
  });

  story('an instance that vanishes', async ({ cloud, leave, look, after }) => {
    const instance = await leave({ workMs: HOUR }, 10 * SECOND);
    cloud.latencies.eventMs = 5 * SECOND;
    cloud.ec2.kill(instance);
    expect((await look(instance))[0]).toBe('instance-vanished');
    expect(await after(instance)).toEqual(['instance-vanished']);
  });

  story('a blocked app', async ({ leave, look, after }) => {
    const instance = await leave({ workMs: HOUR }, 5 * MINUTE);
    expect(await look(instance)).toEqual(['app-blocked']);
    expect((await after(instance))[0]).toBe('app-blocked');
  });

  story('a probe that gives no count', async ({ leave, look, after }) => {
    const instance = await leave({ quirk: 'answers-nonsense' }, 70 * SECOND);
    expect((await look(instance))[0]).toBe('probe-unknown');
    expect(await after(instance)).toEqual(['step-failed']);
  });
});

story('finds the target group and the service that a drain does not know', async ({ cloud, add, findings }) => {
  const instance = add({ workMs: HOUR });
  const stray = cloud.addTargetGroup({ name: 'stray' });
  stray.register(instance);
  cloud.cloudMap.register(cloud.cloudMap.addService('srv-stray'), instance);
  cloud.scaleIn(instance);
  await sleep(10 * SECOND);
  expect((await findings(instance)).slice(0, 2)).toMatchObject([
    { check: 'other-target-group', next: expect.stringContaining(stray.arn) },
    { check: 'still-discoverable', next: expect.stringContaining('srv-stray') },
  ]);
});

story('finds an unknown NLB that shows the instance as unhealthy.draining', async ({ cloud, add, look }) => {
  const instance = add({ workMs: HOUR });
  const stray = cloud.addTargetGroup({ name: 'stray', protocol: 'TCP', drainsUnhealthy: true });
  stray.register(instance);
  stray.unhealthy.add(instance);
  cloud.scaleIn(instance);
  await sleep(10 * SECOND);
  expect(await look(instance)).toContain('other-target-group');
});

story(
  "tells of another's hook, and of an action that someone else ended",
  async ({ scaling, account, deployment, leave, look, after }) => {
    const hook = { AutoScalingGroupName: 'api', LifecycleHookName: 'backup', LifecycleTransition: TERMINATING };
    await scaling.send(new PutLifecycleHookCommand(hook));
    expect(await look(await leave({}, 10 * SECOND))).toEqual(['other-hook']);
    const cut = await leave({ workMs: 30 * SECOND }, 10 * SECOND);
    await account.groups.complete({ group: 'api', hook: deployment.hook, instanceId: cut.id }, 'CONTINUE');
    expect((await after(cut))[0]).toBe('action-ended');
  },
);

story(
  'explains a scale-in that is slow, paused or without a hook',
  async ({ cloud, account, add, leave, look }) => {
    expect(await look(await leave({}, 10 * SECOND))).toEqual(['(balancer-delay)']);
    await account.capacity.suspendTermination('api');
    expect(await look(add())).toEqual(['(scale-in-held-up)']);
    expect(await look(add({ group: cloud.addGroup({ name: 'plain' }) }))).toEqual(['hook-missing']);
  },
  (cloud) => ({ targetGroups: [cloud.addTargetGroup({ name: 'front' })] }),
);

story(
  'finds unhealthy replacements and a low healthy percentage in a refresh',
  async ({ cloud, group, scaling, add, look }) => {
    const [, second] = [add(), add()];
    const Preferences = { MinHealthyPercentage: 50, InstanceWarmup: 600 };
    await scaling.send(new StartInstanceRefreshCommand({ AutoScalingGroupName: 'api', Preferences }));
    await sleep(MINUTE);
    cloud.balancers[0].unhealthy.add(group.members.at(-1));
    expect(await look(second)).toEqual(['replacements-unhealthy', '(refresh-lowers-capacity)']);
  },
  (cloud, fleet) =>
    launching({ maxSize: 4, targetGroups: [cloud.addTargetGroup({ name: 'front', delaySeconds: 0 })] })(cloud, fleet),
);

story("compares a weighted group's desired capacity with units, not with instances", async ({ add, evidence }) => {
  const sound = await evidence([add({ weight: 4 }), add({ weight: 4 })][0]);
  const run = (check, group, more = {}) => CHECKS[check]({ ...sound, ...more, group: { ...sound.group, ...group } });
  const members = sound.group.members.map((member) => ({ ...member, isProtected: true }));

  expect(run('scale-in-held-up', { members, desired: 4 })).toMatchObject({ cause: expect.stringMatching(/protected/) });
  // Neither can leave without taking the group below its desired capacity.
  expect(run('scale-in-held-up', { members, desired: 5 })).toBeUndefined();
  expect(run('scale-in-held-up', { isPaused: true, desired: 4 })).toMatchObject({ harmless: false });
  const refresh = { Preferences: { MinHealthyPercentage: 50 } };
  expect(run('refresh-lowers-capacity', { desired: 12 }, { refresh })).toMatchObject({ harmless: true });
  expect(run('refresh-lowers-capacity', { desired: 16 }, { refresh })).toMatchObject({ harmless: false });
  const stateful = { refresh, record: { plan: { volume: { mount: '/data' } } } };
  expect(run('refresh-lowers-capacity', { desired: 16 }, stateful)).toBeUndefined();
});

story('explains duplicate jobs, late work and spent heartbeats', async ({ cloud, leave, look, evidence }) => {
  const instance = await leave({ workMs: 100 * SECOND }, 70 * SECOND);
  const { url } = cloud.sqs.addQueue('jobs', { VisibilityTimeout: '30' });
  expect((await look(instance, [url]))[0]).toBe('visibility-too-short');

  const sound = await evidence(instance);
  const first = async (change, more = {}) =>
    (await findingsOf({ ...sound, ...more, record: { ...sound.record, ...change } }))[0].check;
  expect(await first({ items: { completed: 1, cancelled: 0, unknown: 2 } })).toBe('work-left-behind');
  expect(await first({}, { queues: [{ url, visibilitySeconds: 900, deadLetters: { url, count: 3 } }] })).toBe(
    'dead-letters',
  );
  expect(await first({ samples: [...sound.record.samples, [sound.now, 4]] })).toBe('late-traffic');
  expect(await first({ lastHeartbeatAt: sound.now - 9 * MINUTE })).toBe('heartbeats-stopped');
  expect(await first({ heartbeats: 99, lastHeartbeatAt: sound.now - 2 * MINUTE })).toBe('heartbeats-stopped');
});

story('names a reboot as the cause, and not as a step to mend', async ({ leave, evidence }) => {
  const sound = await evidence(await leave({ workMs: HOUR }, 70 * SECOND));
  const reboot = { name: 'Reboot', status: 'failed', startedAt: sound.now, endedAt: sound.now };
  const findings = await findingsOf({ ...sound, record: { ...sound.record, steps: [reboot, ...sound.record.steps] } });
  expect(findings.filter(({ harmless }) => !harmless)).toMatchObject([
    { check: 'instance-rebooted', next: expect.stringContaining('get-console-output') },
  ]);
});

story('names the peers that a drain waits for', async ({ leave, evidence }) => {
  const sound = await evidence(await leave({ workMs: HOUR }, 70 * SECOND));
  const detail = 'Active work is still 1: 10.0.4.7:51234 (unanswered for 41 s).';
  const steps = sound.record.steps.map((step) => (step.status === 'waiting' ? { ...step, detail } : step));
  expect(await findingsOf({ ...sound, record: { ...sound.record, steps } })).toMatchObject([
    { cause: 'The drain is waiting for running work to end.', evidence: expect.arrayContaining([detail]) },
  ]);
});

story("gives a failed step with the stderr of the document's one plugin", async ({ cloud, add, decided, findings }) => {
  const instance = add({ quirk: 'ignores-sigterm' });
  const runStep = instance.machine.runStep.bind(instance.machine);
  instance.machine.runStep = async (...args) => ({ ...(await runStep(...args)), stderr: 'disk full\n' });
  cloud.scaleIn(instance);
  await decided(instance);
  expect((await findings(instance))[0]).toMatchObject({
    check: 'step-failed',
    evidence: expect.arrayContaining([expect.stringMatching(/^Stop failed/), 'stderr: disk full']),
  });
});

story('never gives the all-clear on evidence that it could not read', async ({ cloud, add, findings }) => {
  cloud.faults = { call: ({ action }) => (action === 'DescribeLifecycleHooks' ? { error: 'denied' } : undefined) };
  expect(await findings(add())).toMatchObject([
    { check: 'unread', harmless: false, evidence: [expect.stringContaining('autoscaling:DescribeLifecycleHooks')] },
  ]);
});

story('explains a long settle, an error, a retention and an end without a known cause', async ({ leave, evidence }) => {
  const sound = await evidence(await leave({ workMs: HOUR }, 70 * SECOND));
  const { record, now } = sound;
  const first = async (change, more = {}) =>
    (await findingsOf({ ...sound, ...more, record: { ...record, ...change } }))[0];
  const settle = { name: 'Settle', status: 'expired', startedAt: now, endedAt: now };
  expect(await first({ steps: [settle], settleUntil: now + HOUR })).toMatchObject({
    check: 'settle-too-long',
    keys: ['deadline', 'settle'],
  });
  const problem = { code: 'call-failed', step: 'RunDrain', message: 'InternalError', count: 2, lastAt: now };
  expect(await first({ problems: [problem] })).toMatchObject({
    check: 'handler-error',
    evidence: ['RunDrain: InternalError (2 times)'],
  });
  expect(await first({}, { state: 'Terminating:Retained' })).toMatchObject({
    check: 'retained-or-held',
    keys: ['defaultResult'],
  });
  expect(await first({ outcome: 'failed', cause: { step: 'Claim', message: 'why' } })).toMatchObject({
    check: 'unclean',
    cause: 'The drain ended as failed at Claim: why',
  });
  const failed = (name) => first({ steps: [{ name, status: 'failed', startedAt: now, endedAt: now }] });
  expect([(await failed('Stop_2')).keys, (await failed('Checkpoint')).keys]).toEqual([['stop'], ['checkpoint']]);
  for (const { name } of [...DRAIN_STEPS, ...LAUNCH_STEPS]) await failed(name);
});

// These two judge the stories above, so they stand last and need the whole file to run.
test('each check has fired in a story', () => {
  const untested = [...Object.keys(CHECKS), 'unclean'].filter((name) => !seen.some(({ check }) => check === name));
  expect(untested).toEqual([]);
});

test("each key that a finding names is in the manual's table", () => {
  const manual = readFileSync(join(__dirname, '../../docs/reference/configuration.md'), 'utf8');
  const keys = [...new Set(seen.flatMap(({ keys }) => keys))];
  expect(keys).toContain('activeWork');
  expect(keys.filter((key) => !manual.includes(`| \`${key}\``))).toEqual([]);
});
