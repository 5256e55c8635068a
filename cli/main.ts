#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { ConfigError } from '../config/problems';
import { addHelp, PROGRAM_HELP } from './help';
import { printable, printJson } from './output';
import { type Load, registerOperations } from './register-operations';

const EXIT = { good: 0, failure: 1, badInput: 2, interrupt: 130 } as const;

const program = new Command('asg-drain')
  .description('Drains EC2 instances before Auto Scaling terminates them.')
  .addHelpText('after', PROGRAM_HELP)
  .configureOutput({ outputError: () => undefined })
  .exitOverride();

/** A command is loaded only when it runs, so that help is quick. */
function register(usage: string, summary: string, load: Load): Command {
  const command = addHelp(program.command(usage))
    .summary(summary)
    .option('--json', 'print the result on stdout as JSON');
  return command.action(async () => {
    const { run } = await load();
    const good = await run(command.opts<never>(), ...(command.processedArgs as never[]));
    process.exitCode = good ? EXIT.good : EXIT.failure;
  });
}

register('check', 'validate the configuration file, offline', () => import('./check.js')).option(
  '-c, --config <file>',
  'the configuration file',
  'asg-drain.yaml',
);

register('script', 'print a script that drains your app on a test host', () => import('./script.js'))
  .option('-c, --config <file>', 'the configuration file', 'asg-drain.yaml')
  .option('--workload <name>', 'the workload, if the file has several');

register('export', 'write a CloudFormation template or Terraform modules', () => import('./export/index.js'))
  .argument('<format>', 'cloudformation or terraform')
  .requiredOption('--out <directory>', 'where to write the files: a new or empty directory, or an earlier export')
  .option('-c, --config <file>', 'the configuration file (default: asg-drain.yaml, if there is one)')
  .option('--stack-name <name>', "the stack's name, which also sets its lifecycle hook's name", 'AsgDrain');

register('rehearse', 'try a drain on this computer, with no AWS account', () => import('./rehearse/index.js'))
  .argument(
    '[game-day]',
    'scale-in (default), queue-worker, batch, case-study, spot, refresh, warm-pool, launch, stateful, ecs, eks, windows',
  )
  .option('--compare', 'also run the same scenario without asg-drain, and compare the losses')
  .option(
    '--trigger <name>',
    'why the instance leaves: scale-in (default), spot, refresh, rebalance, maintenance, lifetime, unhealthy',
  )
  .option(
    '--fault <name>',
    'inject a fault, and repeat the option for several: lost-event, lost-command-event, duplicate-event, agent-offline, throttle, denied-complete, lambda-crash, instance-vanishes',
    (name, names: string[] = []) => [...names, name],
  )
  .option(
    '--modelled',
    'simulate the instances and apps instead of running real processes; always on for macOS and Windows',
  )
  .option('--report <file>', 'write the timelines and charts to one HTML page')
  .option(
    '--serve',
    'serve the local model of AWS on a loopback port, for the aws CLI and asg-drain, and keep it up after the result',
  )
  .option(
    '--app <command>',
    'the command that starts your own app, which gets PORT and INSTANCE_ID in its environment; repeat it for each service of the workload',
    (command, commands: string[] = []) => [...commands, command],
  )
  .option(
    '--unit <file>',
    "your app's systemd unit file, which says how the app is stopped and, without --app, how it is started; repeat it for each service",
    (file, files: string[] = []) => [...files, file],
  )
  .option(
    '--client <command>',
    'with --app: the command that runs your own client or job producer; it gets PORT, and must exit 0 only if all its work was done',
  )
  .option('-c, --config <file>', 'with --app: the configuration file (default: asg-drain.yaml)')
  .option('--workload <name>', "with --app: the app's workload")
  .option('--path <path>', 'with --app: the URL path of the test requests (default: /)')
  .option('-y, --yes', 'run the commands of the workload and its units without asking');

register('simulate', 'test asg-drain itself under random faults', () => import('./simulate.js'))
  .option('--runs <count>', 'how many random scenarios to run', '300')
  .option('--seed <number>', 'the seed of the first run', '1')
  .option('--trace', "print the first run's calls, states and records");

registerOperations(register);

function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === EXIT.good) return EXIT.good;
  const helpWasShown = error instanceof CommanderError && error.code === 'commander.help';
  const text = error instanceof Error ? error.message : String(error);
  const message = helpWasShown ? 'error: name a command' : text;
  process.stderr.write(`${message.split('\n').map(printable).join('\n')}\n`);
  // A usage error can come before the options are parsed.
  if (process.argv.includes('--json'))
    printJson({ errors: error instanceof ConfigError ? error.problems : [{ message }] });
  return error instanceof CommanderError || error instanceof ConfigError ? EXIT.badInput : EXIT.failure;
}

// A command that must clean up adds its own listener, and then ends the process itself.
process.on('SIGINT', () => {
  if (process.listenerCount('SIGINT') === 1) process.exit(EXIT.interrupt);
});

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
