/** Whether cost grows no faster than the work. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { MAX_WORKLOADS } from '../../config/schema';
import { sleep } from '../../rehearsal/clock';
import { releaseOf } from '../../rehearsal/model/fleet';
import { growth, type Usage, usageOf, workloads } from './usage';
import { HTTP, row, simulated, tags } from './world';

async function offline(count) {
  const folder = mkdtempSync(join(tmpdir(), 'asg-drain-bench-'));
  const config = join(folder, 'asg-drain.yaml');
  writeFileSync(config, stringify({ workloads: workloads(count) }, { aliasDuplicateObjects: false }));
  const cli = (...args) => usageOf('cli/main.js', [...args, '--config', config, '--json']);
  const env = { ...process.env, CDK_OUTDIR: join(folder, 'out'), CDK_CONTEXT_JSON: JSON.stringify({ config }) };
  try {
    return {
      'asg-drain check': await cli('check'),
      'asg-drain script': await cli('script', '--workload', 'w0'),
      'asg-drain export cloudformation': await cli('export', 'cloudformation', '--out', join(folder, 'template')),
      'asg-drain export terraform': await cli('export', 'terraform', '--out', join(folder, 'modules')),
      Synth: await usageOf('infra/app.js', [], env),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** It runs in this process, so its time includes the local cloud's, and its memory cannot be told apart. */
function registrar(count): Promise<Usage> {
  const release = releaseOf({ workloads: workloads(count) });
  return simulated({ group: () => ({ tags: {} }) }, async ({ cloud, fleet }) => {
    let seconds = 0;
    const invoke = cloud.lambda.invoke.bind(cloud.lambda);
    cloud.lambda.invoke = (name, payload) => {
      const before = process.cpuUsage();
      return invoke(name, payload).finally(() => {
        const { user, system } = process.cpuUsage(before);
        if (JSON.parse(payload).ResourceProperties?.Workloads) seconds += (user + system) / 1e6;
      });
    };
    await fleet.deploy(release);
    return { seconds, calls: cloud.calls.filter(({ caller }) => caller.includes('Registrar')).length };
  });
}

function sweeps(groups, instancesEach) {
  return simulated({ workload: HTTP }, async ({ cloud, fleet }) => {
    for (let count = 1; count < groups; count++) {
      const group = cloud.addGroup({ name: `g${count}`, tags });
      for (let member = 0; member < instancesEach; member++) fleet.add({ group });
    }
    // While groups are still being attached, which is when a sweep makes the most calls.
    await sleep(2.5 * 60_000);
    const [before, startedAt] = [cloud.calls.length, process.uptime()];
    await sleep(3 * 60_000);
    const calls = cloud.calls.slice(before).filter(({ service }) => service === 'autoscaling').length;
    return { calls: calls / 3, seconds: (process.uptime() - startedAt) / 3 };
  });
}

export async function* scaling() {
  const [few, many] = [MAX_WORKLOADS / 10, MAX_WORKLOADS];
  const [small, large] = [await offline(few), await offline(many)];
  for (const [name, usage] of Object.entries(large)) yield growth(name, small[name], usage);
  // The first deploy also loads and compiles the code.
  await registrar(1);
  yield growth("The registrar's first deploy", await registrar(few), await registrar(many));
  const { calls, seconds } = await sweeps(501, 20);
  yield row('Reconciler, 500 groups and 10,000 instances: Auto Scaling calls a minute', 'calls', calls, 60);
  yield row('The same: computing time of a sweep, the local cloud included', 's', seconds, null);
}
