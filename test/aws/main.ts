/** `npm run test:aws`: the one check that uses a real account. */
import { randomBytes } from 'node:crypto';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { configFor } from '../../cli/account/options';
import { confirm } from '../../cli/ask';
import { type Platform, PLATFORM_TYPES } from '../../lambdas/core/workload';
import { FLEETS } from './stack';
import { cdkIn, withStack } from './stack-life';
import { runTrial } from './trial';

const say = (line: string) => console.error(line);

const ESTIMATES = { linux: 'under 0.25 USD, for about 20 minutes', windows: 'under 0.50 USD, for about 30 minutes' };

const plan = (name: string, account: string, region: string, platform: Platform) => `This deploys the stack ${name}
in account ${account}, Region ${region}, which must be bootstrapped for the CDK:
a coordinator, a VPC, two ${FLEETS[platform].instanceType} instances with ${PLATFORM_TYPES[platform]} and a public load balancer.
It scales them in under traffic, then removes the stack with its table, even after a failure or Ctrl-C.
Estimated cost: ${ESTIMATES[platform]}.`;

const succeeds = (url: string) =>
  fetch(url, { signal: AbortSignal.timeout(15_000) })
    .then(async (response) => (await response.text(), response.ok))
    .catch(() => false);

async function main() {
  const options = new Command('npm run test:aws --')
    .description('Drains a tiny fleet in the account of your credentials (AWS_PROFILE picks others).')
    .option('--region <name>')
    .addOption(new Option('--platform <name>', "the instances' system").choices(Object.keys(FLEETS)).default('linux'))
    .option('--yes', 'do not ask first')
    .exitOverride()
    .parse()
    .opts();
  if (process.env.CI)
    throw new InvalidArgumentError('CI is set, and this spends money in a real account. Run it by hand.');

  const config = await configFor({ region: options.region });
  const { Account } = await new STSClient(config).send(new GetCallerIdentityCommand());
  const name = `drain-trial-${randomBytes(4).toString('hex')}`;
  say(plan(name, Account!, config.region, options.platform));
  if (!options.yes) await confirm('Go ahead?');

  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      stop.abort(new Error('Interrupted.'));
      say(`Removing ${name} as soon as the current step has ended.`);
    });
  }
  const trial = async (outputs) => {
    const request = () => succeeds(outputs.url);
    const result = await runTrial({ config, outputs, request, signal: stop.signal, say });
    console.log(JSON.stringify(result, null, 2));
    if (result.findings.length > 0) throw new Error(`Failed: ${result.findings.join('; ')}.`);
  };
  await withStack(name, cdkIn(config.region), trial, options.platform);
  say('Passed, and the stack is removed.');
}

main().catch((error: Error) => {
  // Commander has printed its own errors.
  const printed = error instanceof CommanderError && !(error instanceof InvalidArgumentError);
  if (!printed) say(error.message);
  process.exitCode = error instanceof CommanderError ? error.exitCode && 2 : 1;
});
