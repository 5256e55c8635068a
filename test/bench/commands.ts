/** The real binary against a small and a large account, on the real clock, with no service latency. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud } from '../../rehearsal/cloud';
import { functions } from '../../rehearsal/functions';
import { ModelApp } from '../../rehearsal/model/app';
import { Fleet } from '../../rehearsal/model/fleet';
import { HTTP, releaseFor, releasedAt, row, tags } from './world';

const SMALL = { groups: 1, instancesEach: 2, drains: 1 };
const LARGE = { groups: 500, instancesEach: 20, drains: 200 };
const MINUTE = 60_000;

async function populate(cloud, { groups, instancesEach, drains }) {
  const fleet = new Fleet(cloud);
  const group = cloud.addGroup({ name: 'api', tags });
  await fleet.deploy(releaseFor({ ...HTTP, defaultResult: 'retain' }));
  const retained = fleet.add({ group }, new ModelApp('crashes').workFor(MINUTE));
  const [serving, busy] = [fleet.add({ group }), fleet.add({ group }, new ModelApp().workFor(60 * MINUTE))];
  const drained = Array.from({ length: drains }, () => fleet.add({ group }));
  for (const instance of [...drained, busy, retained]) cloud.scaleIn(instance);
  for (const instance of [...drained, retained]) await releasedAt(cloud, instance);
  await cloud.delay(5000);
  for (let count = 1; count < groups; count++) {
    const other = cloud.addGroup({ name: `g${count}`, tags });
    for (let member = 0; member < instancesEach; member++) fleet.add({ group: other });
  }
  return [
    ['status'],
    ['show', drained[0].id],
    ['diagnose', busy.id],
    ['doctor'],
    ['init', 'api'],
    ...[
      ['attach', 'api', 'api'],
      ['detach', 'api'],
      ['drain', serving.id, '--decrement'],
      ['replay', busy.id],
      ['release', retained.id],
      ['pause', 'api'],
      ['resume', 'api'],
    ].map((change) => [...change, '--dry-run']),
  ];
}

function run(args, env) {
  return new Promise((resolve, reject) => {
    const command = [join(PACKAGE_ROOT, 'dist/cli/main.js'), ...args, '--json'];
    // A finding also exits 1, but only a command that did its work prints a result.
    execFile(process.execPath, command, { env, maxBuffer: 1e8 }, (error, stdout) =>
      stdout && !JSON.parse(stdout).error ? resolve(undefined) : reject(error),
    );
  });
}

async function timesIn(account) {
  const cloud = new LocalCloud({ functions });
  try {
    const lines = await withVirtualClock(() => populate(cloud, account), { start: Date.now() - 3 * MINUTE });
    const env = { ...process.env, AWS_ENDPOINT_URL: await cloud.listen() };
    const times = new Map();
    for (const args of lines) {
      const [startedAt, before] = [performance.now(), cloud.calls.length];
      await run(args, env);
      times.set(args[0], { seconds: (performance.now() - startedAt) / 1000, calls: cloud.calls.length - before });
    }
    return times;
  } finally {
    cloud.close();
  }
}

export async function* commands() {
  const [small, large] = [await timesIn(SMALL), await timesIn(LARGE)];
  for (const [name, { seconds, calls }] of large) {
    const items = { calls, 'with 1 group, s': small.get(name).seconds, 'with 1 group, calls': small.get(name).calls };
    yield { ...row(`asg-drain ${name}, 500 groups and 10,000 instances`, 's', seconds, 60), items };
  }
}
