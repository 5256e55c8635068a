/** Nodes to drain, each with what asg-drain and `kubectl drain` do to it. docs/reference/clusters.md has the comparison. */
import { eventually } from './support/kubernetes';
import type { Site } from './support/kubernetes-objects';

type Story = (site: Site) => Promise<unknown>;
type Check = [does: string, story: Story];

export interface Case {
  readonly options?: Parameters<typeof Site.create>[2];
  readonly arrange: Story;
  readonly asgDrain: Check;
  readonly kubectl?: Check;
}

export const DRAINED = { outcome: 'drained', result: 'CONTINUE', problems: [] };
const SUCCESS = { code: 0, stdout: expect.stringMatching(/node\/\S+ drained/) };
const TIMED_OUT = { code: 1, stderr: expect.stringMatching(/global timeout reached|context deadline/) };
const TWO_BUDGETS = 'more than one PodDisruptionBudget';
const TIMEOUT = '--timeout=15s';

const saying = (text: string | RegExp) => ({ message: expect.stringMatching(text) });
const stopped = (site: Site) => site.runs().flatMap(({ app, stoppedAt }) => (stoppedAt ? app : []));

/** Each of three pods was stopped only when two others were ready. */
function expectOneAtATime(site: Site) {
  const runs = site.runs('web');
  const old = runs.filter(({ node }) => node === site.node);
  const readyAt = (time: number) => runs.filter(({ readyAt, stoppedAt }) => readyAt <= time && !(stoppedAt <= time));
  expect(old.map(({ exitCode, stoppedAt }) => [exitCode, readyAt(stoppedAt).length])).toEqual(Array(3).fill([0, 2]));
}

async function expectEvictedOnceAndBack(site: Site) {
  await eventually(() => site.runs('agent')[1]?.isUp);
  expect(site.runs('agent').map(({ node, exitCode }) => [node, exitCode])).toEqual([
    [site.node, 0],
    [site.node, undefined],
  ]);
}

/** Its pod is still within its grace period when the node is lost. */
const slowToStop: Story = (site) =>
  site.addDeployment('web', { image: 'ignores-sigterm', spec: { terminationGracePeriodSeconds: 600 } });

/** Silences the node's kubelet once its pod has been evicted, and then does `lose`. */
async function losingNode<Result>(site: Site, draining: Promise<Result>, lose: () => unknown = () => {}) {
  const losing = eventually(() => site.runs('web')[0].stoppedAt).then(() => {
    site.rig.kubelets.silence(site.node);
    return lose();
  });
  return (await Promise.all([draining, losing]))[0];
}

export const CASES: Record<string, Case> = {
  'a budget that lets one pod go at a time': {
    async arrange(site) {
      await site.addDeployment('web', { replicas: 3 });
      await site.addDeployment('dns', { spec: { priorityClassName: 'system-cluster-critical' } });
      await site.addBudget('web', 2);
      await site.addSpare();
    },
    asgDrain: [
      'keeps to it, and evicts the critical pod last',
      async (site) => {
        expect(await site.drain()).toMatchObject(DRAINED);
        expectOneAtATime(site);
        const lastEnd = Math.max(...site.runs('web').map(({ endedAt = 0 }) => endedAt));
        expect(site.runs('dns')[0].stoppedAt).toBeGreaterThanOrEqual(lastEnd);
      },
    ],
    kubectl: [
      'keeps to it, and evicts the critical pod with the first',
      async (site) => {
        expect(await site.kubectlDrain()).toMatchObject(SUCCESS);
        expectOneAtATime(site);
        const [, second] = site
          .runs('web')
          .flatMap(({ stoppedAt }) => stoppedAt ?? [])
          .sort();
        expect(site.runs('dns')[0].stoppedAt).toBeLessThan(second);
      },
    ],
  },

  'a budget that never yields, on a pod whose volume cannot leave its zone': {
    options: { workload: 'brief', isAloneInZone: true },
    async arrange(site) {
      await site.addDeployment('db', { spec: await site.addVolume('data') });
      await site.addBudget('db', 1);
    },
    asgDrain: [
      'ends at the deadline, and names both',
      async (site) => {
        expect(await site.drain()).toMatchObject({
          outcome: 'deadline',
          cause: saying(/budget db needs 1 healthy pods and has 1 currently.*-data .* no other node in zone-/),
        });
        expect(stopped(site)).toEqual([]);
      },
    ],
    kubectl: [
      'tries until its timeout',
      async (site) => {
        const result = await site.kubectlDrain(TIMEOUT);
        expect(result).toMatchObject(TIMED_OUT);
        expect(result.stderr).toContain("would violate the pod's disruption budget");
        expect(stopped(site)).toEqual([]);
      },
    ],
  },

  'a pod under two budgets': {
    options: { workload: 'brief' },
    async arrange(site) {
      await site.addDeployment('db');
      for (const name of ['db-a', 'db-b']) await site.addBudget('db', 0, name);
    },
    asgDrain: [
      'ends at the deadline, and says why',
      async (site) => {
        expect(await site.drain()).toMatchObject({ outcome: 'deadline', cause: saying(TWO_BUDGETS) });
        expect(stopped(site)).toEqual([]);
      },
    ],
    kubectl: [
      'fails at once',
      async (site) => {
        expect(await site.kubectlDrain()).toMatchObject({ code: 1, stderr: expect.stringContaining(TWO_BUDGETS) });
        expect(stopped(site)).toEqual([]);
      },
    ],
  },

  'a DaemonSet, a mirror pod and a pod with local data': {
    async arrange(site) {
      const metadata = { annotations: { 'kubernetes.io/config.mirror': 'hash' } };
      await site.addPod('proxy', { metadata, spec: { nodeName: site.node } });
      await site.addDaemonSet('logs');
      await site.addDeployment('cache', { spec: { volumes: [{ name: 'scratch', emptyDir: {} }] } });
    },
    asgDrain: [
      'evicts only the last',
      async (site) => {
        expect(await site.drain()).toMatchObject(DRAINED);
        expect(stopped(site)).toEqual(['cache']);
      },
    ],
    kubectl: [
      'refuses, and with two flags does the same',
      async (site) => {
        const flags = ['--ignore-daemonsets', '--delete-emptydir-data'];
        const refusal = await site.kubectlDrain();
        expect([refusal.code, stopped(site)]).toEqual([1, []]);
        for (const flag of flags) expect(refusal.stderr).toContain(flag);
        expect(await site.kubectlDrain(...flags)).toMatchObject(SUCCESS);
        expect(stopped(site)).toEqual(['cache']);
      },
    ],
  },

  'a Job, and an annotated pod that runs once': {
    async arrange(site) {
      const metadata = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };
      await site.addJob('report');
      await site.addPod('build', { image: 'task', metadata, spec: { restartPolicy: 'Never' } });
      await site.addSpare();
    },
    asgDrain: [
      'lets both finish',
      async (site) => {
        const draining = site.drain();
        await site.untilHeldBy('annotation', 'job');
        site.runs('report')[0].finish();
        await site.untilHeldBy('annotation');
        site.runs('build')[0].finish();
        expect(await draining).toMatchObject(DRAINED);
        expect([site.runs().map(({ exitCode }) => exitCode), stopped(site)]).toEqual([[0, 0], []]);
        await eventually(async () => (await site.read('batch/v1', 'jobs/report')).status.succeeded);
      },
    ],
    kubectl: [
      'refuses, and with --force cuts both short, so that the Job runs twice',
      async (site) => {
        expect(await site.kubectlDrain()).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
        expect(stopped(site)).toEqual([]);
        expect(await site.kubectlDrain('--force')).toMatchObject(SUCCESS);
        await eventually(() => site.runs('report')[1]);
        expect(site.runs().map(({ exitCode }) => exitCode)).toEqual([143, 143, undefined]);
      },
    ],
  },

  'a Job that outlasts the time for work': {
    options: { workload: 'brief' },
    arrange: (site) => site.addJob('report', { spec: { terminationGracePeriodSeconds: 600 } }),
    asgDrain: [
      'evicts it then, with only the time that is left',
      async (site) => {
        const record = await site.drain();
        expect(record).toMatchObject({ outcome: 'deadline', cause: saying(/report-\w+ runs a Job/) });
        const [{ stoppedAt, exitCode, graceSeconds }] = site.runs();
        expect(stoppedAt - record.startedAt).toBeGreaterThanOrEqual(record.plan.budget.workSeconds * 1000);
        expect(exitCode).toBe(143);
        expect(graceSeconds).toBeGreaterThan(1);
        expect(graceSeconds).toBeLessThan(record.plan.cluster.stopSeconds);
      },
    ],
  },

  'a Deployment that tolerates every taint': {
    async arrange(site) {
      await site.addDeployment('agent', { spec: { tolerations: [{ operator: 'Exists' }] } });
    },
    asgDrain: [
      'evicts its pod once, and leaves the one that comes back',
      async (site) => {
        expect(await site.drain()).toMatchObject(DRAINED);
        await expectEvictedOnceAndBack(site);
      },
    ],
    kubectl: [
      'does the same',
      async (site) => {
        expect(await site.kubectlDrain()).toMatchObject(SUCCESS);
        await expectEvictedOnceAndBack(site);
      },
    ],
  },

  'a Job in ImagePullBackOff': {
    arrange: (site) => site.addJob('typo', { image: 'missing' }),
    asgDrain: [
      'evicts it at once, and takes its exit code of 137 for no kill',
      async (site) => {
        expect(await site.drain()).toMatchObject(DRAINED);
        expect(stopped(site)).toEqual(['typo']);
      },
    ],
    kubectl: [
      'evicts it at once',
      async (site) => {
        expect(await site.kubectlDrain()).toMatchObject(SUCCESS);
        expect(stopped(site)).toEqual(['typo']);
      },
    ],
  },

  'a finalizer that nobody removes': {
    arrange: (site) => site.addDeployment('web', { metadata: { finalizers: ['example.com/keep'] } }),
    asgDrain: [
      'waits only for the container',
      async (site) => {
        expect(await site.drain()).toMatchObject(DRAINED);
        const [{ name, exitCode }] = site.runs();
        expect(exitCode).toBe(0);
        expect((await site.read('v1', `pods/${name}`)).metadata.deletionTimestamp).toBeDefined();
      },
    ],
    kubectl: [
      'waits until its timeout',
      async (site) => {
        expect(await site.kubectlDrain(TIMEOUT)).toMatchObject(TIMED_OUT);
        expect(site.runs()).toMatchObject([{ exitCode: 0, isRemoved: true }]);
      },
    ],
  },

  'a pod that is killed at the end of its grace period': {
    arrange: (site) =>
      site.addDeployment('web', { image: 'ignores-sigterm', spec: { terminationGracePeriodSeconds: 4 } }),
    asgDrain: [
      'learns of the kill between two checks by replaying a watch',
      async (site) => {
        const { coordinator, server } = site.rig;
        const [run] = site.runs();
        // No check runs while the pod stops, so no list can show how it ended.
        coordinator.gates.set(site.instance.id, () => eventually(() => !run.stoppedAt || run.isRemoved));
        const record = await site.drain();
        expect(record).toMatchObject({
          outcome: 'failed',
          cause: saying(`pod ${site.namespace}/${run.name} was killed`),
        });
        const isOurs = ({ call, url }) => call === 'watch pods' && url.includes(`spec.nodeName=${site.node}&`);
        const watch = await eventually(() => server.audit.find(isOurs));
        expect(watch.url).toMatch(/resourceVersion=[1-9]/);
      },
    ],
    kubectl: [
      'reports success',
      async (site) => {
        expect(await site.kubectlDrain()).toMatchObject({ ...SUCCESS, stderr: '' });
        expect(site.runs()).toMatchObject([{ exitCode: 137 }]);
      },
    ],
  },

  'the volume of a pod that moves, and that of a DaemonSet': {
    async arrange(site) {
      await site.addDeployment('db', { spec: await site.addVolume('data') });
      await site.addDaemonSet('logs', { spec: await site.addVolume('buffer') });
      await eventually(async () => (await site.attached()).length === 2);
    },
    asgDrain: [
      'waits until the first has left the node, and not for the second',
      async (site) => {
        const draining = site.drain();
        const [{ names }] = await site.untilHeldBy('volume');
        expect(names).toEqual([`kubernetes.io/csi/ebs.csi.aws.com^vol-${site.namespace}-data`]);
        expect(await draining).toMatchObject(DRAINED);
        expect(await site.attached()).toEqual(['buffer']);
        expect(await site.attachments()).toHaveLength(1);
      },
    ],
    kubectl: [
      'waits for neither',
      async (site) => {
        expect(await site.kubectlDrain('--ignore-daemonsets')).toMatchObject(SUCCESS);
        expect(await site.attached()).toEqual(['buffer', 'data']);
      },
    ],
  },

  'a node that stops answering': {
    arrange: slowToStop,
    asgDrain: [
      'ends as gone, since its instance fails its status checks too',
      async (site) => {
        const record = await losingNode(site, site.drain(), () => (site.instance.impaired = true));
        expect(record).toMatchObject({ outcome: 'gone', cause: saying('cluster cannot reach it') });
      },
    ],
    kubectl: [
      'waits until its timeout',
      async (site) => {
        expect(await losingNode(site, site.kubectlDrain('--timeout=45s'))).toMatchObject(TIMED_OUT);
        expect((await site.readNode()).status.conditions).toContainEqual(
          expect.objectContaining({ type: 'Ready', status: 'Unknown' }),
        );
      },
    ],
  },

  'a node that is deleted while its instance runs': {
    arrange: slowToStop,
    asgDrain: [
      'fails, since nobody saw the pod end',
      async (site) => {
        expect(await losingNode(site, site.drain(), () => site.deleteNode())).toMatchObject({
          outcome: 'failed',
          cause: saying('before its work was seen to end'),
        });
      },
    ],
    kubectl: [
      'reports success once Kubernetes has collected the pod',
      async (site) => {
        expect(await losingNode(site, site.kubectlDrain(), () => site.deleteNode())).toMatchObject(SUCCESS);
        expect(site.runs()).toMatchObject([{ isRemoved: false }]);
      },
    ],
  },

  'a node that is deleted because its instance was terminated': {
    arrange: slowToStop,
    asgDrain: [
      'ends as gone',
      async (site) => {
        const record = await losingNode(site, site.drain(), () => {
          site.rig.coordinator.cloud.ec2.kill(site.instance);
          return site.deleteNode();
        });
        expect(record.outcome).toBe('gone');
      },
    ],
  },
};
