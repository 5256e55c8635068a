#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { ConfigError } from '../config/problems';
import { printable, printJson } from './output';
import { type Load, registerOperations } from './register-operations';

const EXIT = { good: 0, failure: 1, badInput: 2, interrupt: 130 } as const;

const program = new Command('asg-drain')
  .description('Drains EC2 instances before Auto Scaling terminates them.')
  .addHelpText('after', '\nExit codes: 0 good, 1 a finding or failure, 2 bad input, 130 interrupted.')
  .configureOutput({ outputError: () => undefined })
  .exitOverride();

/** A command is loaded only when it runs, so that help is quick. */
function register(usage: string, description: string, load: Load): Command {
  const command = program.command(usage).description(description).option('--json', 'print data on stdout, as JSON');
  return command.action(async () => {
    const { run } = await load();
    const good = await run(command.opts<never>(), ...(command.processedArgs as never[]));
    process.exitCode = good ? EXIT.good : EXIT.failure;
  });
}

register(
  'check',
  "validate the configuration offline, and show each workload's budget",
  () => import('./check.js'),
).option('-c, --config <file>', 'the configuration file', 'asg-drain.yaml');

register(
  'script',
  "print a script that drains a workload's real app on a test host, with no AWS and no Node",
  () => import('./script.js'),
)
  .option('-c, --config <file>', 'the configuration file', 'asg-drain.yaml')
  .option('--workload <name>', 'the workload, if the file has several');

register(
  'export <format>',
  'write the coordinator as files that deploy without the CDK',
  () => import('./export/index.js'),
)
  .requiredOption('--out <directory>', 'where to write them')
  .option('-c, --config <file>', 'the configuration file (default: asg-drain.yaml, if there is one)')
  .option('--stack-name <name>', "the coordinator's name, from which that of its hook follows", 'AsgDrain');

register(
  'rehearse [game-day]',
  'drain real processes under real traffic, with no AWS account',
  () => import('./rehearse/index.js'),
)
  .option('--compare', 'play the same story without the coordinator too')
  .option(
    '--trigger <name>',
    'why it leaves: scale-in (default), spot, refresh, rebalance, maintenance, lifetime, unhealthy',
  )
  .option('--fault <name>', 'inject a fault, such as lost-event; repeatable', (name, names: string[] = []) => [
    ...names,
    name,
  ])
  .option('--modelled', 'model the instances and their apps, as on macOS and Windows')
  .option('--report <file>', 'write the timelines and charts to one HTML page')
  .option('--serve', 'serve the local cloud to the aws CLI, and stay up after the result')
  .option(
    '--app <command>',
    'drain your own app; each copy gets PORT and INSTANCE_ID; one for each service',
    (command, commands: string[] = []) => [...commands, command],
  )
  .option(
    '--unit <file>',
    "your app's systemd unit, for its stop settings and, without --app, its ExecStart; one for each service",
    (file, files: string[] = []) => [...files, file],
  )
  .option(
    '--client <command>',
    'with --app: your own client or job producer; it gets PORT, and exits 0 if its work was whole',
  )
  .option('-c, --config <file>', 'with --app: the configuration file (default: asg-drain.yaml)')
  .option('--workload <name>', "with --app: the app's workload")
  .option('--path <path>', 'with --app: what the traffic asks for (default: /)')
  .option('-y, --yes', 'run the commands of the workload and its units without asking');

register('simulate', 'check the promises under random faults, on a virtual clock', () => import('./simulate.js'))
  .option('--runs <count>', 'how many runs to play', '300')
  .option('--seed <number>', 'the seed of the first run', '1')
  .option('--trace', "print the first run's whole story");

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
