import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { AwsSolutionsChecks } from 'cdk-nag';
import { DrainCoordinator } from '../../infra';
import { readConfigFile } from '../../infra/config-file';
import { parseWorkloads } from '../../config';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { planDrain, planLaunch } from '../../ssm-documents/plan';
import { renderDocument, renderLaunchDocument } from '../../ssm-documents/render';
import { scriptOf } from '../instance/harness';
import { API, refusal, scratchFiles } from './support';

const EKS = { preset: 'eks', cluster: 'shop' };
const network = { subnets: ['subnet-0a1b2c3d'], securityGroups: ['sg-0a1b2c3d'] };
const parse = (keys, top = {}) => parseWorkloads({ ...top, workloads: { api: keys } })[0];
const fileOf = scratchFiles();

describe('the keys', () => {
  test.each([
    [{}, 1800, 60],
    [{ deadline: '1m' }, 60, 20],
    [{ stop: { timeout: '2m' } }, 1800, 120],
  ])('%j gives a deadline of %i s, with %i s to stop', (keys, deadlineSeconds, stopSeconds) => {
    expect(parse({ ...EKS, ...keys })).toMatchObject({
      deadlineSeconds,
      budget: { finishSeconds: stopSeconds },
      cluster: { kind: 'eks', name: 'shop', stopSeconds },
      onInstance: false,
      launch: { onInstance: false },
    });
  });

  test('pods are named by namespace and name, or by a label', () => {
    const named = {
      waitFor: ['ci/runner-*', 'app.kubernetes.io/name=Render'],
      stopLast: ['*/logs-*'],
      leave: ['debug=*'],
    };
    expect(parse({ ...EKS, ...named }).cluster).toMatchObject(named);
  });

  test.each([
    [{ preset: 'ecs' }, 'cluster: is missing'],
    [{ ...EKS, cluster: 'arn:aws:eks:us-east-1:123456789012:cluster/shop' }, 'Write the name alone, shop.'],
    [{ ...EKS, cluster: '*' }, 'is not the name of a cluster'],
    [{ ...EKS, cluster: '${Token[TOKEN.1]}' }, 'is a CDK token'],
    [{ ...EKS, service: 'kubelet' }, 'service: does not apply'],
    [{ ...EKS, services: [API] }, 'services: does not apply'],
    [{ ...EKS, volume: { mount: '/data' } }, 'volume: does not apply'],
    [{ ...EKS, stop: { run: 'halt' } }, 'stop.run: does not apply'],
    [{ ...EKS, checkpoint: { signal: 'USR1' } }, 'checkpoint.signal: does not apply'],
    [{ ...EKS, checkpoint: { post: '/save' } }, 'port: is missing'],
    [{ ...EKS, preset: 'ecs', accessEntry: false }, 'accessEntry: is only for the preset eks'],
    [{ ...API, cluster: 'shop' }, 'cluster: is only for a cluster'],
    [{ ...API, leave: ['ci/*'] }, 'leave: is only for a cluster'],
    [{ ...EKS, waitFor: ['runner'] }, 'Write namespace/name'],
    [{ ...EKS, stopLast: ['ci/(a|b)'] }, 'is not a pattern for pods that stopLast takes'],
    [{ ...EKS, leave: ['a=b,c=d'] }, 'is not a pattern for pods that leave takes'],
    [{ services: [{ preset: 'ecs' }] }, "is a cluster's preset, which applies to a whole instance"],
    [{ ...API, maxConcurrent: 0 }, 'maxConcurrent: is not a whole number'],
  ])('%j is refused, once', (keys, text) => {
    const { message, problems } = refusal(() => parse(keys));
    expect([message, problems.length]).toEqual([expect.stringContaining(text), 1]);
  });

  test.each([
    [{ subnets: network.subnets }, 'network.securityGroups: is missing'],
    [{ ...network, subnets: ['vpc-1'] }, 'is not the id of a subnet'],
    [{ ...network, subnet: [] }, 'Did you mean subnets?'],
  ])('the network %j is refused', (written, text) => {
    expect(refusal(() => parse(EKS, { network: written })).message).toContain(text);
  });

  test("a file's network reaches the props, and the example is valid", () => {
    const input = { network, workloads: { api: EKS } };
    expect(readConfigFile(fileOf(JSON.stringify(input))).input).toEqual(input);
    expect(readConfigFile(join(PACKAGE_ROOT, 'examples/kubernetes/asg-drain.yaml')).workloads).toHaveLength(1);
  });
});

test("a cluster's documents hold only the steps that were added, and run in a shell", () => {
  const folder = mkdtempSync(join(tmpdir(), 'asg-drain-cluster-'));
  const say = (word) => ({ run: `echo ${word} >>${folder}/said` });
  const steps = { checkpoint: say('save'), afterStop: say('after'), flushLogs: say('flush') };
  const workload = parse({ ...EKS, ...steps, launch: { setUp: say('set-up'), ready: say('ready') } });
  expect(planDrain(workload).map(({ name }) => name)).toEqual(['Prepare', 'Checkpoint', 'AfterStop', 'FlushLogs']);
  expect(planLaunch(workload).map(({ name }) => name)).toEqual(['Prepare', 'SetUp', 'WaitForReady']);

  const folders = { ASG_DRAIN_DIR: folder, ASG_DRAIN_NOTES_DIR: folder };
  const env = { PATH: process.env.PATH, ...folders, AWS_SSM_INSTANCE_ID: 'i-1' };
  const run = (document, drain, mode) => {
    const orders = ['i-1', drain, 1, mode, 0, ...Array(3).fill(60_000)].join(':');
    return execFileSync('sh', { input: scriptOf(document, { orders, sentAt: 100 }), env, encoding: 'utf8' });
  };
  try {
    expect(run(renderDocument(workload), 1, 'stop')).toContain('1 finished');
    expect(run(renderLaunchDocument(workload), 2, 'launch')).toContain('2 finished');
    expect(readFileSync(join(folder, 'said'), 'utf8')).toBe('save\nafter\nflush\nset-up\nready\n');
  } finally {
    rmSync(folder, { recursive: true });
  }
});

describe('the template', () => {
  function build(workloads, propsIn: (stack: Stack) => object = () => ({})) {
    const stack = new Stack(new App({ builtinCloudFormationValidation: false }), 'Test');
    const coordinator = new DrainCoordinator(stack, 'Coordinator', { workloads, ...propsIn(stack) });
    const template = Template.fromStack(stack);
    const { violations } = new AwsSolutionsChecks(stack.node.root).validateScope(coordinator);
    return { template, text: JSON.stringify(template.findResources('AWS::IAM::Policy')), violations };
  }

  test('without a cluster or a network, nothing is allowed on either', () => {
    expect(build({ api: API }).text).not.toMatch(/"(ecs|eks):|NetworkInterface/);
  });

  test('clusters get one access entry each and no document, and pass cdk-nag in a network', () => {
    const workloads = {
      tasks: { preset: 'ecs', cluster: 'shop' },
      nodes: EKS,
      more: EKS,
      mapped: { ...EKS, cluster: 'old', accessEntry: false },
      alsoMapped: { ...EKS, cluster: 'old' },
    };
    const { template, text, violations } = build(workloads, () => ({ network }));
    template.resourceCountIs('AWS::EKS::AccessEntry', 1);
    template.hasResourceProperties('AWS::EKS::AccessEntry', { ClusterName: 'shop', KubernetesGroups: ['asg-drain'] });
    const VpcConfig = { SubnetIds: network.subnets, SecurityGroupIds: network.securityGroups };
    template.resourcePropertiesCountIs('AWS::Lambda::Function', { VpcConfig }, 1);
    expect(text).toContain('{"Null":{"lambda:SourceFunctionArn":"false"}},"Effect":"Deny"');
    expect(violations).toEqual([]);
  });

  test('a VPC gives its private subnets and a new security group', () => {
    const { template, violations } = build({ nodes: EKS }, (stack) => ({ vpc: new Vpc(stack, 'Vpc') }));
    template.resourceCountIs('AWS::EC2::SecurityGroup', 1);
    expect(JSON.stringify(template.findResources('AWS::Lambda::Function'))).toMatch(/SubnetIds":\[\{"Ref":"VpcPrivate/);
    expect(violations).toEqual([]);
  });

  test.each([
    [(stack) => ({ vpc: new Vpc(stack, 'Vpc'), vpcSubnets: { subnetType: SubnetType.PUBLIC } }), 'public subnet'],
    [(stack) => ({ vpc: new Vpc(stack, 'Vpc'), network }), 'Keep one'],
    [() => ({ vpcSubnets: {} }), 'need vpc'],
  ])('a network that cannot work is refused: %#', (propsIn, text) => {
    expect(() => build({ nodes: EKS }, propsIn)).toThrow(text);
  });
});
