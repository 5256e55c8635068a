/** Whether cost grows no faster than the work. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { sleep } from '../../rehearsal/clock';
import { HTTP, row, simulated, tags } from './world';

function synthSeconds(count) {
  const folder = mkdtempSync(join(tmpdir(), 'asg-drain-bench-'));
  const config = join(folder, 'asg-drain.yaml');
  writeFileSync(
    config,
    JSON.stringify({ workloads: Object.fromEntries(Array.from({ length: count }, (_, i) => [`w${i}`, HTTP])) }),
  );
  const env = { ...process.env, CDK_OUTDIR: join(folder, 'out'), CDK_CONTEXT_JSON: JSON.stringify({ config }) };
  const startedAt = performance.now();
  execFileSync(process.execPath, [join(PACKAGE_ROOT, 'dist/infra/app.js')], { env, stdio: 'ignore' });
  rmSync(folder, { recursive: true });
  return (performance.now() - startedAt) / 1000;
}

function sweeps(groups, instancesEach) {
  return simulated({ workload: HTTP }, async ({ cloud, fleet }) => {
    for (let count = 1; count < groups; count++) {
      const group = cloud.addGroup({ name: `g${count}`, tags });
      for (let member = 0; member < instancesEach; member++) fleet.add({ group });
    }
    // While groups are still being attached, which is when a sweep makes the most calls.
    await sleep(2.5 * 60_000);
    const [before, startedAt] = [cloud.calls.length, performance.now()];
    await sleep(3 * 60_000);
    const calls = cloud.calls.slice(before).filter(({ service }) => service === 'autoscaling').length;
    return { calls: calls / 3, seconds: (performance.now() - startedAt) / 3000 };
  });
}

export async function* scaling() {
  const one = synthSeconds(1);
  yield row('Synth, 1 workload', 's', one, null);
  yield row('Synth, 50 workloads', 's', synthSeconds(50), 50 * one);
  const { calls, seconds } = await sweeps(501, 20);
  yield row('Reconciler, 500 groups and 10,000 instances: Auto Scaling calls a minute', 'calls', calls, 60);
  yield row('The same: computing time of a sweep, the local cloud included', 's', seconds, null);
}
