import { PACKAGE_ROOT } from '../../../lambdas/core/package-root';
import { outputOf, run } from './programs';

export const REGION = process.env.AWS_REGION;

/** The fake credentials of every test, with each service at this loopback endpoint. */
export const environmentFor = (endpoint: string) => ({
  ...process.env,
  AWS_ENDPOINT_URL: endpoint,
  AWS_DEFAULT_REGION: REGION,
  NO_PROXY: '127.0.0.1,localhost',
});

/** The AWS CLI. `command` is split at spaces, and `args` follow it as they are. */
export function awsCli(program: string, endpoint: string) {
  const options = { env: environmentFor(endpoint) };
  const words = (command: string, args: string[]) => ['--output', 'json', ...command.split(' '), ...args];
  const aws = async (command: string, ...args: string[]) =>
    JSON.parse((await outputOf(program, words(command, args), options)) || '{}');
  aws.refusal = async (command: string, ...args: string[]) =>
    (await run(program, words(command, args), options)).stderr;
  return aws;
}

export type Aws = ReturnType<typeof awsCli>;

export const cdkEnvironment = (home: string, endpoint: string) => ({
  ...environmentFor(endpoint),
  CDK_HOME: home,
  CDK_DISABLE_VERSION_CHECK: 'true',
  CDK_S3_FORCE_PATH_STYLE: 'true',
});

/** The CDK CLI on the app of cdk.json, less its build, which `npm run test:real` has done. */
export function cdk(args: string[], outdir: string, endpoint = process.env.AWS_ENDPOINT_URL) {
  const flags = ['--app', 'node dist/infra/app.js', '--output', outdir, '--no-notices', '--no-lookups'];
  return outputOf(process.execPath, ['node_modules/aws-cdk/bin/cdk', ...args, ...flags], {
    cwd: PACKAGE_ROOT,
    env: cdkEnvironment(outdir, endpoint),
  });
}
