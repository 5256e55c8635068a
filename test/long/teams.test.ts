/** Workloads that teams declare in stacks of their own, or with the Terraform module's invocations. */
import { App, Duration, Stack } from 'aws-cdk-lib';
import { CfnAutoScalingGroup } from 'aws-cdk-lib/aws-autoscaling';
import { parseWorkloads } from '../../config';
import { DrainWorkload } from '../../infra';
import { arn } from '../../rehearsal/cloud/service';
import { releaseOf } from '../../rehearsal/model/fleet';
import { api, HOUR, MINUTE, release, scenario, SECOND, sleep } from '../support/scenario';

const REGISTRAR = arn('lambda', 'function:asg-drain-workloads');
const resource = (Name, Settings) => ({
  Type: 'Custom::AsgDrainWorkload',
  Properties: { ServiceToken: REGISTRAR, Name, Settings },
});
const templateOf = (Resources) => ({ Resources });
const newStack = () => new Stack(new App({ builtinCloudFormationValidation: false }), 'Team');

function withTeam(options, story) {
  return scenario(options, (world) => {
    const { cloud, fleet, deployment } = world;
    const invoke = (request) => cloud.lambda.invoke(REGISTRAR, JSON.stringify(request));
    const plans = async () => {
      const items = await cloud.dynamoDb.itemsWith(deployment.tableName, 'digest');
      return Object.fromEntries(items.map(({ plan }) => [plan.name, plan]));
    };
    const declare = (stack, name, settings, id = 'Workload') => {
      fleet.learn(parseWorkloads({ workloads: { [name]: settings } }));
      const template = templateOf({ [id]: resource(name, settings) });
      return typeof stack === 'string' ? cloud.deploy(template, stack) : stack.update(template);
    };
    const addGroup = async (name) => {
      const group = cloud.addGroup({ name, tags: { 'asg-drain:workload': name } });
      await cloud.until(() => group.hooks.size > 0);
      return group;
    };
    return story({ ...world, invoke, plans, declare, addGroup });
  });
}

test("a team's construct tags its group, and the coordinator drains by it", async () => {
  const stack = newStack();
  const settings = { ...api, deadline: Duration.minutes(7), afterStop: { run: 'echo "{{resolve:ssm:é}}"' } };
  const group = new CfnAutoScalingGroup(stack, 'Group', { minSize: '1', maxSize: '1' });
  new DrainWorkload(stack, 'orders', settings).attach(group);
  const { Group, ...Resources } = (stack.node.root as App).synth().getStackByName('Team').template.Resources;
  expect(Group).toMatchObject({
    DependsOn: Object.keys(Resources),
    Properties: { Tags: [{ Key: 'asg-drain:workload', Value: 'orders', PropagateAtLaunch: false }] },
  });
  expect(JSON.stringify(Resources)).not.toMatch(/\{\{|é/);

  await withTeam({ latencies: { documentMs: 2 * SECOND } }, async ({ cloud, fleet, add, addGroup, decided }) => {
    fleet.learn(parseWorkloads({ workloads: { orders: settings } }));
    await cloud.deploy({ Resources }, 'Team');
    const instance = add({ group: await addGroup('orders'), workMs: MINUTE });
    cloud.scaleIn(instance);
    const { record } = await decided(instance);
    expect(record).toMatchObject({ outcome: 'drained', plan: { name: 'orders', deadlineSeconds: 420 } });
  });
});

test('the construct refuses a wrong setting, a second workload of one name, and a group that it cannot tag', () => {
  const stack = newStack();
  expect(() => new DrainWorkload(stack, 'a', { ...api, deadlin: '5m' } as never)).toThrow(/a\.deadlin.*mean deadline/);
  const first = new DrainWorkload(stack, 'b', api);
  expect(() => new DrainWorkload(stack, 'c', { ...api, name: 'B' })).toThrow('is also declared by Team/b');
  expect(() => first.attach(stack as never)).toThrow('Give it the tag asg-drain:workload=b');
});

test("a wrong setting fails the team's deploy with the message that check gives, and changes nothing", () =>
  withTeam({}, async ({ declare, plans, invoke }) => {
    const stack = await declare('Team', 'orders', api);
    const before = await plans();
    const wrong = { ...api, deadline: '5 parsecs', prot: 1 };
    const message = await Promise.resolve()
      .then(() => parseWorkloads({ workloads: { orders: wrong } }))
      .catch((error) => error.message);
    await expect(stack.update(templateOf({ Workload: resource('orders', wrong) }))).rejects.toThrow(message);
    await expect(invoke({ name: 'orders', owner: 'state', settings: wrong })).rejects.toThrow(/deadline.*parsecs/);
    expect(await plans()).toEqual(before);
  }));

test('a map of settings is read though CloudFormation turns its values into text', () =>
  withTeam({ config: { allow: { breaker: true } } }, async ({ declare, plans }) => {
    const breaker = { after: 2, stopRefresh: false, pauseScaleIn: true };
    await declare('Team', 'orders', { service: 'orders', drainable: 9000, breaker, afterStop: { run: 'true' } });
    expect((await plans()).orders.breaker).toEqual(breaker);
  }));

test('a name has one owner, in any letter case, until that owner lets it go', () =>
  withTeam({}, async ({ cloud, declare, plans, invoke }) => {
    const first = await declare('First', 'orders', api);
    await expect(declare('Second', 'Orders', api)).rejects.toThrow(/Orders: is owned by .*stack\/First/);
    await expect(declare('Third', 'api', api)).rejects.toThrow("is owned by the coordinator's own configuration");
    await expect(invoke({ name: 'orders', owner: 'state', settings: api })).rejects.toThrow('is owned by');
    // CloudFormation deletes a resource whose creation has failed.
    await invoke({ name: 'orders', owner: 'state', tf: { action: 'delete' } });
    await cloud.customResources.send({
      RequestType: 'Delete',
      StackId: 'Second',
      LogicalResourceId: 'Workload',
      ResourceType: 'Custom::AsgDrainWorkload',
      PhysicalResourceId: 'workload-orders',
      ResourceProperties: resource('orders', api).Properties,
    });
    expect(Object.keys(await plans())).toEqual(['api', 'orders']);
    await first.destroy();
    await invoke({ name: 'Orders', owner: 'state', settings: api });
    expect(Object.keys(await plans())).toEqual(['api', 'Orders']);
  }));

test('a workload outlasts a new logical id, and a new name removes the old one', () =>
  withTeam({}, async ({ declare, plans }) => {
    const stack = await declare('Team', 'orders', api);
    await declare(stack, 'orders', { ...api, deadline: '9m' }, 'Moved');
    expect((await plans()).orders.deadlineSeconds).toBe(540);
    await declare(stack, 'sales', api, 'Moved');
    expect(Object.keys(await plans())).toEqual(['api', 'sales']);
  }));

test("Terraform's workload follows its latest claim, and goes with it whatever failed or was interrupted before", () =>
  withTeam({}, async ({ cloud, plans, invoke }) => {
    const send = (action, claim, deadline = '5m') =>
      invoke({ name: 'jobs', owner: 'state', claim, settings: { ...api, deadline }, tf: { action } });
    await send('create', 'first');
    await send('create', 'never saved in the state', '6m');
    await send('create', 'second', '7m');
    await send('delete', 'first');
    expect((await plans()).jobs.deadlineSeconds).toBe(420);

    cloud.faults.call = ({ action }) =>
      action === 'CreateDocument' || action === 'UpdateDocument' ? { error: 'denied' } : undefined;
    const failing = { name: 'jobs', owner: 'state', claim: 'failed', settings: { ...api, port: 1 } };
    await expect(invoke(failing)).rejects.toThrow(/not authorized|denied/i);
    cloud.faults = {};
    expect((await plans()).jobs.deadlineSeconds).toBe(420);
    await send('delete', 'second');
    expect(Object.keys(await plans())).toEqual(['api']);
  }));

test('changing and then removing a workload harms no running drain, and its documents go afterwards', () =>
  withTeam({}, async ({ cloud, add, addGroup, declare, decided, calls }) => {
    const stack = await declare('Team', 'orders', { ...api, deadline: '20m' });
    const group = await addGroup('orders');
    const instance = add({ group, workMs: 8 * MINUTE });
    cloud.scaleIn(instance);
    await sleep(10 * SECOND);
    // More changes than versions are kept.
    for (let port = 1; port <= 23; port++) await declare(stack, 'orders', { ...api, port });
    await sleep(2 * MINUTE);
    await stack.destroy();
    const { record } = await decided(instance);
    expect(record).toMatchObject({ outcome: 'drained', problems: [] });
    expect(new Set(calls('SendCommand').map(({ input }) => input.DocumentVersion))).toEqual(new Set(['1']));
    expect(calls('DeleteDocument').map(({ input }) => input.DocumentVersion)).toEqual(['2', '2', '3', '3']);
    await sleep(HOUR);
    expect([group.hooks.size, cloud.ssm.documents.size]).toEqual([0, 2]);
  }));

test.each([
  [{ preset: 'eks', cluster: 'shop' }, 'cluster', 'eks: [shop]', { eks: ['shop'] }],
  [{ ...api, volume: { mount: '/data' } }, 'volume', 'volumes: true', { volumes: true }],
  [
    { ...api, cloudMapServices: ['srv-a'] },
    'cloudMapServices',
    'cloudMapServices: [srv-a]',
    { cloudMapServices: ['srv-a'] },
  ],
  [{ ...api, heartbeatTimeout: '40s' }, 'heartbeatTimeout', 'heartbeatTimeout: 40s', { heartbeatTimeout: '40s' }],
])('%j needs the owner to allow it, and then holds the owner to that', (settings, key, line, allow) =>
  withTeam({}, async ({ fleet, deployment, declare }) => {
    const problem = `workloads.orders.${key}: needs something that the coordinator does not allow. Ask the coordinator's owner to add \`${line}\``;
    await expect(declare('Early', 'orders', settings)).rejects.toThrow(problem);
    await fleet.update(deployment, releaseOf({ allow }));
    await declare('Team', 'orders', settings);
    await expect(fleet.update(deployment, release({ api }))).rejects.toThrow(/orders, which .*Team.* removes/);
  }),
);

test("the coordinator is not destroyed under a team's workload", () =>
  withTeam({}, async ({ cloud, group, deployment, declare }) => {
    const stack = await declare('Team', 'orders', api);
    await expect(deployment.stack.destroy()).rejects.toThrow(/orders, which .*Team.* Remove it there first/);
    expect(group.hooks.size).toBe(1);
    await stack.destroy();
    await deployment.stack.destroy();
    expect([group.hooks.size, cloud.ssm.documents.size]).toEqual([0, 0]);
  }));

test("a deploy of the coordinator renders the teams' workloads anew, from settings that no draining role can write", () =>
  withTeam({}, async ({ cloud, fleet, deployment, declare, plans }) => {
    await declare('Team', 'orders', api);
    const [item] = (await cloud.dynamoDb.itemsWith(deployment.tableName, 'digest')).slice(-1);
    await cloud.dynamoDb.put(deployment.tableName, {
      ...item,
      digest: 'of an earlier release',
      plan: { name: 'orders' },
    });
    await fleet.update(deployment, release({ api: { ...api, port: 1 } }));
    expect((await plans()).orders).toEqual(item.plan);

    const declarations = deployment.stack
      .ofType('AWS::DynamoDB::Table')
      .find(({ name }) => name !== deployment.tableName);
    const canWrite = Object.entries(deployment.stack.policies).filter(([, policies]) =>
      new RegExp(`${declarations.name}|ssm:(Create|Update)Document`).test(JSON.stringify(policies)),
    );
    expect(canWrite.map(([role]) => role)).toEqual([expect.stringContaining('Registrar')]);
    expect(JSON.stringify(await cloud.dynamoDb.itemsWith(deployment.tableName, 'pk'))).not.toContain('/drain');
  }));

test('teams that deploy at once, while SSM throttles, all succeed', () =>
  withTeam({}, async ({ cloud, declare, plans }) => {
    const healsAt = Date.now() + MINUTE;
    cloud.faults.call = ({ service }) =>
      service === 'ssm' && Date.now() < healsAt ? { error: 'throttle' } : undefined;
    await Promise.all(['a', 'b', 'c', 'd', 'e'].map((name) => declare(`Team-${name}`, name, api)));
    expect(Object.keys(await plans())).toHaveLength(6);
  }));

test('a rename that fails halfway leaves the new name free', () =>
  withTeam({}, async ({ cloud, declare, plans }) => {
    const stack = await declare('Team', 'orders', api);
    const [document] = cloud.ssm.documents.values();
    while (cloud.ssm.documents.size < 500) cloud.ssm.documents.set(`other-${cloud.ssm.documents.size}`, document);
    await expect(declare(stack, 'sales', api)).rejects.toThrow('500 SSM documents');
    for (const name of ['other-498', 'other-499']) cloud.ssm.documents.delete(name);
    await declare('Other', 'sales', api);
    expect(Object.keys(await plans())).toEqual(['api', 'orders', 'sales']);
  }));

test('a module that is renamed gets its name once the old one has let it go', () =>
  withTeam({}, async ({ invoke, plans }) => {
    const request = { name: 'orders', settings: api };
    await invoke({ ...request, owner: 'old' });
    const leaving = sleep(3 * SECOND).then(() => invoke({ ...request, owner: 'old', tf: { action: 'delete' } }));
    await Promise.all([invoke({ ...request, owner: 'new' }), leaving]);
    expect(Object.keys(await plans())).toContain('orders');
  }));

test("a workload in the coordinator's own stack comes and goes with what it needs, and can move into the file", () =>
  withTeam({}, async ({ fleet, deployment, plans }) => {
    const settings = { ...api, volume: { mount: '/data' } };
    const allowing = release({ api }, undefined, { allow: { volumes: true } });
    const Resources = { ...allowing.template.Resources, Own: resource('store', settings) };
    const withOwn = { ...allowing, template: { ...allowing.template, Resources } };
    await fleet.update(deployment, withOwn);
    await fleet.update(deployment, release({ api }));
    expect(Object.keys(await plans())).toEqual(['api']);
    await fleet.update(deployment, withOwn);
    await fleet.update(deployment, release({ api, store: settings }));
    expect(Object.keys(await plans())).toEqual(['api', 'store']);
  }));

test('a coordinator with no workload at all still says that a tag names none', () =>
  withTeam({ workloads: {}, config: { allow: {} } }, async ({ deployment }) => {
    await sleep(5 * MINUTE);
    expect(deployment.alarms().map(({ name }) => name)).toContain('UnknownWorkloads');
  }));
