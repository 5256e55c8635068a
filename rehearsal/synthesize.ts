import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import type { DrainCoordinatorProps } from '../infra/coordinator';
import { DEFAULT_STACK_NAME, DrainStack } from '../infra/stack';
import type { Template } from './cloud';

/** The template that `cdk deploy` would send for this configuration. */
export function synthesize(props: DrainCoordinatorProps, stackName = DEFAULT_STACK_NAME): Template {
  const outdir = mkdtempSync(join(tmpdir(), 'asg-drain-synth-'));
  try {
    // The template validator takes seconds, and `cdk synth` and the tests run it.
    const app = new App({ outdir, stackTraces: false, treeMetadata: false, builtinCloudFormationValidation: false });
    new DrainStack(app, stackName, props);
    return app.synth().getStackByName(stackName).template as Template;
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
