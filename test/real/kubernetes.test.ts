import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { Ec2Instance } from '../../lambdas/aws/instances';
import { kubernetesApi } from '../../lambdas/clusters/eks/api';
import { eksCluster } from '../../lambdas/clusters/eks/calls';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { createRuntime } from '../../lambdas/runtime';
import { CASES, DRAINED } from './kubernetes-cases';
import { REGION } from './support/aws';
import { Kubelets } from './support/kubelet';
import { CLUSTER, CREDENTIALS, eventually, Kubernetes, PROGRAMS } from './support/kubernetes';
import { attachVolumes } from './support/kubernetes-attacher';
import { type Coordinator, deployCoordinator } from './support/kubernetes-coordinator';
import { Site } from './support/kubernetes-objects';
import { outputOf } from './support/programs';
import { describeWith } from './support/tools';

const EXAMPLES = join(PACKAGE_ROOT, 'examples/kubernetes');
const OUT_OF_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

const manifest = (file: string) =>
  parseAllDocuments(readFileSync(join(EXAMPLES, file), 'utf8')).map((document) => document.toJS());
const grantsOf = (rules): string[] =>
  rules.flatMap(({ verbs, resources }) => verbs.flatMap((verb) => resources.map((resource) => `${verb} ${resource}`)));

describeWith([...PROGRAMS, 'aws'], 'a real Kubernetes control plane', (tools) => {
  const rbac = manifest('rbac.yaml');
  const server = new Kubernetes(tools);
  const kubelets = new Kubelets(server);
  let coordinator: Coordinator;
  const addSite = (name: string, options = {}) => Site.create({ server, kubelets, coordinator }, name, options);
  const runtime = (credentials = {}) => {
    const clientConfig = { ...coordinator.cloud.clientConfig(), credentials: { ...CREDENTIALS, ...credentials } };
    return createRuntime({ HOOK_NAME: 'asg-drain' }, { clientConfig });
  };

  beforeAll(async () => {
    coordinator = await deployCoordinator(server);
    await server.start(coordinator.group);
    for (const object of rbac) await server.apply(object);
    kubelets.start();
    server.background(attachVolumes(server));
  });
  afterAll(async () => {
    await server.stop();
    coordinator.cloud.close();
    expect(server.errors).toEqual([]);
  });

  // Every case begins at once, on a node of its own, and its test only waits for the result.
  function testCases(drainer: 'asgDrain' | 'kubectl') {
    const cases = Object.entries(CASES).filter(([, each]) => each[drainer]);
    cases.forEach(([title, { options, arrange, [drainer]: check }], index) => {
      const [does, story] = check;
      let result: Promise<unknown>;
      const play = async () => {
        const site = await addSite(`${drainer.toLowerCase()}-${index}`, options);
        await arrange(site);
        await site.untilUp();
        await story(site);
      };
      beforeAll(() => void (result = play()).catch(() => undefined));
      test(`${drainer === 'kubectl' ? 'kubectl drain' : 'asg-drain'}, given ${title}, ${does}`, () => result);
    });
  }

  testCases('asgDrain');

  // A Service concerns every node, so this follows our other drains.
  test("asg-drain waits for the cluster's own load balancers, and kubectl drain does not", async () => {
    const sites = await Promise.all(['node-port', 'local', 'hasty'].map((name) => addSite(name)));
    const [nodePort, local, hasty] = sites;
    await Promise.all(sites.map((site) => site.addDeployment('web').then(() => site.untilUp())));
    await nodePort.addService('web', { type: 'NodePort' });
    const passingOn = nodePort.drain();
    await eventually(() => nodePort.runs()[0].stoppedAt);
    for (const site of [local, hasty])
      await site.addService('web', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' });
    const [first, second, kubectl] = await Promise.all([passingOn, local.drain(), hasty.kubectlDrain()]);

    const settledAt = ({ emptying }) => emptying.node.cordonedAt + 30_000;
    expect([first, second, kubectl]).toMatchObject([DRAINED, DRAINED, { code: 0 }]);
    expect(nodePort.runs()[0].endedAt).toBeLessThan(settledAt(first));
    expect(first.steps.find(({ name }) => name === 'EmptyNode').endedAt).toBeGreaterThanOrEqual(settledAt(first));
    expect(local.runs()[0].stoppedAt).toBeGreaterThanOrEqual(settledAt(second));
    expect(hasty.runs()[0].endedAt).toBeLessThan(settledAt(second));
    const isLabelled = async (site: Site) => OUT_OF_LOAD_BALANCERS in (await site.readNode()).metadata.labels;
    expect(await Promise.all(sites.map(isLabelled))).toEqual([true, true, false]);
  });

  testCases('kubectl');

  test('the drains above have used every verb that the shipped role grants, and were denied none', () => {
    expect(server.audit.filter(({ status }) => status === 403)).toEqual([]);
    const granted = grantsOf(rbac.flatMap(({ rules = [] }) => rules));
    expect(new Set(server.audit.map(({ call }) => call))).toEqual(new Set(granted));
  });

  test("the stand-in for EKS takes the AWS CLI's token, and none for another cluster or with another key", async () => {
    // The command only signs. The token must name STS, so a dead proxy takes over the guard against any call.
    const { AWS_ENDPOINT_URL: nowhere, ...others } = process.env;
    const env = {
      ...others,
      https_proxy: nowhere,
      AWS_SESSION_TOKEN: CREDENTIALS.sessionToken,
      AWS_STS_REGIONAL_ENDPOINTS: 'regional',
    };
    const args = ['eks', 'get-token', '--cluster-name', CLUSTER, '--region', REGION];
    const authorization = `Bearer ${JSON.parse(await outputOf(tools.aws, args, { env })).status.token}`;
    expect((await server.request('GET', '/api/v1/nodes', undefined, { authorization })).status).toBe(200);

    for (const stranger of [eksCluster(runtime(), 'other'), eksCluster(runtime({ secretAccessKey: 'x' }), CLUSTER)])
      await expect(stranger.admit('any', false)).rejects.toMatchObject({ name: 'Unauthorized', status: 401 });
  });

  test('the role can neither delete a pod or a node, nor read a secret', async () => {
    const api = kubernetesApi(runtime(), CLUSTER);
    for (const [method, path] of [
      ['DELETE', '/api/v1/namespaces/default/pods/any'],
      ['DELETE', '/api/v1/nodes/any'],
      ['GET', '/api/v1/secrets'],
    ])
      await expect(api.call(method, path)).rejects.toMatchObject({ name: 'Unauthorized', status: 403 });
  });

  test.each(readdirSync(EXAMPLES).filter((file) => file.endsWith('.yaml') && file !== 'asg-drain.yaml'))(
    'the server accepts %s, and would notice a misspelt field',
    async (file) => {
      const applied = manifest(file);
      for (const object of applied) expect((await server.apply(object, { dryRun: true })).kind).toBe(object.kind);
      await expect(server.apply({ ...applied[0], specs: {} }, { dryRun: true })).rejects.toThrow('specs');
    },
  );

  test('once time is up on a node that will be kept, an eviction is only a question', async () => {
    const site = await addSite('kept');
    await site.addDeployment('web');
    await site.untilUp();
    const cluster = eksCluster(runtime(), CLUSTER);
    await cluster.cordon(site.node, {});
    const now = Date.now();
    const times = { since: now, timeIsUp: true, stopBy: now + 60_000 };
    const terms = { ...times, instanceId: site.instance.id, named: {}, leaveRunning: true, remember: async () => {} };
    expect(await cluster.empty({ name: site.node, cordonedAt: now }, terms)).toMatchObject({
      remaining: 1,
      stopping: 0,
    });
    const pod = `pods/${site.runs()[0].name}`;
    await eventually(() => server.audit.some(({ url, status }) => url.endsWith(`${pod}/eviction`) && status === 201));
    expect((await site.read('v1', pod)).metadata.deletionTimestamp).toBeUndefined();
  });

  test('a node that returns is uncordoned, and put back into load balancers', async () => {
    const site = await addSite('returning');
    const cluster = eksCluster(runtime(), CLUSTER);
    const before = await site.readNode();
    await cluster.cordon(site.node, {});
    await eventually(async () => (await site.readNode()).spec.taints);
    expect(await cluster.admit(site.node, true)).toBeUndefined();
    await eventually(async () => !(await site.readNode()).spec.taints);
    const after = await site.readNode();
    expect([after.spec, after.metadata.labels]).toEqual([before.spec, before.metadata.labels]);
  });

  test('a node with another name is found by its provider id, on a later page of the list', async () => {
    const addNode = (name: string, instanceId: string) =>
      server.call('POST', '/api/v1/nodes', { metadata: { name }, spec: { providerID: `aws:///zone/${instanceId}` } });
    await Promise.all(Array.from({ length: 250 }, (_, index) => addNode(`other-${index}`, 'i-0aaaaaaaaaaaaaaaa')));
    await addNode('renamed', 'i-0bbbbbbbbbbbbbbbb');
    const cluster = eksCluster(runtime(), CLUSTER);
    const find = (instanceId: string) => cluster.find({ instanceId, privateDnsName: 'other-0' } as Ec2Instance);
    expect(await find('i-0bbbbbbbbbbbbbbbb')).toBe('renamed');
    expect(await find('i-0cccccccccccccccc')).toBeUndefined();
    expect(await cluster.admit('renamed', false)).toContain('not Ready');
  });
});
