import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import type { Platform } from '../../lambdas/core/workload';
import { TrialStack } from './stack';

/** In a process group of its own, so that Ctrl-C never leaves a stack half made or half removed. */
export const cdkIn =
  (region: string, env = process.env) =>
  async (args: string[]) => {
    const child = spawn(process.execPath, [require.resolve('aws-cdk/bin/cdk'), ...args], {
      detached: true,
      stdio: ['ignore', process.stderr, process.stderr],
      env: { ...env, AWS_REGION: region, CDK_DISABLE_CLI_TELEMETRY: 'true' },
    });
    const [code] = await once(child, 'exit');
    if (code !== 0) throw new Error(`cdk ${args[0]} failed.`);
  };

/** Deploys the trial's stack, hands its outputs to `use`, and destroys it however that ends. */
export async function withStack<Result>(
  name: string,
  cdk: ReturnType<typeof cdkIn>,
  use: (outputs) => Promise<Result>,
  platform: Platform = 'linux',
) {
  const outdir = mkdtempSync(join(tmpdir(), 'asg-drain-trial-'));
  const outputsFile = join(outdir, 'outputs.json');
  const app = new App({ outdir, stackTraces: false, builtinCloudFormationValidation: false });
  new TrialStack(app, name, platform);
  app.synth();
  try {
    await cdk(['deploy', '--app', outdir, '--require-approval', 'never', '--outputs-file', outputsFile]);
    return await use(JSON.parse(readFileSync(outputsFile, 'utf8'))[name]);
  } finally {
    await cdk(['destroy', '--app', outdir, '--force'])
      .catch(() => {
        throw new Error(
          `The stack ${name} could not be removed, and may still cost money. Delete it in CloudFormation.`,
        );
      })
      .finally(() => rmSync(outdir, { recursive: true }));
  }
}
