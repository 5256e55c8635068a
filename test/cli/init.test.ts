import { parse } from 'yaml';
import { propose } from '../../cli/init-proposal';
import { parseWorkloads } from '../../config';
import { LocalCloud } from '../../rehearsal/cloud';
import { Fleet } from '../../rehearsal/model/fleet';
import { run } from '../support/cli';

const bare = { name: 'app', tags: new Map(), targetGroups: [], classicLoadBalancers: [], volumes: [] };

test('proposes a valid workload from a group, with no coordinator deployed', async () => {
  const cloud = new LocalCloud();
  try {
    const targetGroups = [cloud.addTargetGroup({ name: 'web', port: 8080 })];
    const group = cloud.addGroup({ name: 'my shop', targetGroups, warmPool: {}, spot: true });
    const attachedTo = new Fleet(cloud).add({ group });
    const root = cloud.ebs.addVolume({ attachedTo, device: '/dev/xvda' });
    const data = cloud.ebs.addVolume({ attachedTo });
    const env = { AWS_ENDPOINT_URL: await cloud.listen() };
    const [found, missing] = await Promise.all([run(['init', 'my shop'], { env }), run(['init', 'other'], { env })]);

    expect(parseWorkloads(parse(found.stdout))).toMatchObject([
      { name: 'my-shop', preset: 'stateful', port: 8080, rebalance: 'replace', launch: { always: true } },
    ]);
    expect(found.stdout).toContain(`Tag ${data.id} with`);
    expect(found.stdout).not.toContain(root.id);
    expect(found.stderr).toContain("asg-drain attach 'my shop' my-shop");
    expect([missing.code, missing.stderr]).toEqual([
      2,
      'us-east-1 has no Auto Scaling group named "other". Check the name, --region and --profile.\n',
    ]);
  } finally {
    cloud.close();
  }
});

test.each([
  [{}, { preset: 'queue-worker' }],
  [{ classicLoadBalancers: ['old'] }, { preset: 'http', port: 80 }],
  [{ volumes: [{ id: 'vol-1', lasts: false }] }, { preset: 'queue-worker' }],
  [{ tags: new Map([['AmazonECSManaged', '']]), hasWarmPool: true }, { cluster: { kind: 'ecs' } }],
  [{ tags: new Map([['kubernetes.io/cluster/shop', 'owned']]) }, { cluster: { kind: 'eks', name: 'shop' } }],
  [{ name: '123' }, { name: '123', service: '123' }],
  [{ name: '__proto__' }, { name: 'proto__' }],
  [{ name: '日本' }, { name: 'app' }],
])('makes a valid workload of %j', (seen, expected) => {
  expect(parseWorkloads(parse(propose({ ...bare, ...seen } as any).yaml))).toMatchObject([expected]);
});

test('keeps a hostile name or tag as text', () => {
  const hostile = '-*\n  evil: { stop: { run: "$(id)" } }\r\u001b[2J\u2028';
  for (const tags of [new Map(), new Map([['eks:cluster-name', hostile]])]) {
    const { yaml } = propose({ ...bare, name: hostile, tags } as any);
    const workloads = parseWorkloads(parse(yaml));
    expect(workloads.map(({ name, stop }) => [name, stop.action])).toEqual([['evil-stop-run-id-2J', undefined]]);
    expect(yaml.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Zl}]/u);
  }
});
