/** What each command's own `--help` says beyond its options. */
import { join } from 'node:path';
import type { Command } from 'commander';
import { PACKAGE_ROOT } from '../lambdas/core/package-root';

interface Help {
  readonly description: string;
  /** Each is what follows the command's name. */
  readonly examples: readonly string[];
  /** The page of the manual that covers the command. */
  readonly page: string;
}

const INSTANCE = 'i-0123456789abcdef0';

const HELP: Readonly<Record<string, Help>> = {
  check: {
    description:
      'Validates the configuration file, with no AWS account. For each workload it says how the app will be proved idle, and how the deadline is divided among the steps of a drain.',
    examples: ['', '--config staging.yaml'],
    page: 'docs/reference/configuration.md',
  },
  script: {
    description:
      'Prints a script that drains your real app on a test host. The script needs neither AWS nor Node. It asks first, prints each step, and leaves the app stopped. Run it as root, or on Windows as an administrator.',
    examples: ['--workload api > drain.sh'],
    page: 'docs/reference/commands.md',
  },
  export: {
    description:
      'Writes the coordinator (the asg-drain stack) as a CloudFormation template or as Terraform modules, and prints the commands to run next. It deploys nothing, and needs no AWS account.',
    examples: ['cloudformation --out drain', 'terraform --out asg-drain'],
    page: 'docs/reference/commands.md',
  },
  rehearse: {
    description:
      'Runs a drain on this computer, against a local model of AWS, and counts the requests and jobs that were lost. It needs no AWS account. Name a game day (a built-in scenario with example apps), or pass --app to drain your own app, which needs Linux.',
    examples: ['scale-in --compare', 'queue-worker --trigger spot', "--app 'node server.js' --workload api --compare"],
    page: 'docs/operate/rehearsing.md',
  },
  simulate: {
    description:
      "Tests asg-drain itself, not your configuration. It runs random drains under random faults, against a local model of AWS on a virtual clock, and reports each run that breaks one of asg-drain's promises.",
    examples: ['--runs 1000', '--runs 1 --seed 42 --trace'],
    page: 'docs/internals/simulation.md',
  },
  status: {
    description:
      'Lists the drains and launches that are under way and what each waits for, the instances that are retained or held after an unclean drain, and the outcomes of recent drains. It changes nothing.',
    examples: ['', '--group my-group --watch'],
    page: 'docs/reference/commands.md',
  },
  show: {
    description:
      "Shows an instance's latest drain or launch: its steps, a plot of its active work, and links to its execution, logs and command output. It also works after the instance has been terminated.",
    examples: [INSTANCE, `${INSTANCE} --report drain.html`],
    page: 'docs/reference/commands.md',
  },
  diagnose: {
    description:
      "Explains why an instance's drain is slow, stuck or unclean, during the drain or after it. Each finding has a cause, its evidence and the command to run next. It changes nothing, and exits 1 if it finds trouble.",
    examples: [INSTANCE, `${INSTANCE} --queue https://sqs.eu-west-1.amazonaws.com/123456789012/jobs`],
    page: 'docs/operate/troubleshooting.md',
  },
  doctor: {
    description:
      'Checks each tagged Auto Scaling group, its load balancers and a few of its instances for anything that would spoil a drain, and gives a remedy for each finding. It changes nothing, and exits 1 on a finding or if a check could not run.',
    examples: ['', '--group my-group'],
    page: 'docs/reference/doctor.md',
  },
  init: {
    description:
      'Reads an Auto Scaling group and the apps on one of its instances, and prints a workload (the drain settings for an app) as YAML. A comment that starts with "Confirm:" marks each guess. It changes nothing, and works before asg-drain is deployed.',
    examples: ['my-group > asg-drain.yaml'],
    page: 'docs/reference/doctor.md',
  },
  attach: {
    description:
      'Tags an Auto Scaling group asg-drain:workload=WORKLOAD. The group gets its lifecycle hook within about a minute, and from then on each instance is drained before it is terminated. If Terraform manages the group, add the tag there instead, since the next apply would remove it.',
    examples: ['my-group api'],
    page: 'docs/operate/attaching-groups.md',
  },
  detach: {
    description:
      'Removes the tag asg-drain:workload from an Auto Scaling group. The group loses its lifecycle hook once its open drains have ended, and from then on its instances are terminated without a drain.',
    examples: ['my-group'],
    page: 'docs/operate/attaching-groups.md',
  },
  drain: {
    description:
      'Asks Auto Scaling to terminate an instance, which starts its drain. The group must be attached. Without --decrement or --no-decrement, the command asks whether the group should shrink.',
    examples: [`${INSTANCE} --no-decrement`],
    page: 'docs/reference/commands.md',
  },
  extend: {
    description:
      "Moves a running drain's deadline later, and waits up to a minute for the change to be confirmed. A drain cannot be extended after a Spot warning, or once its wait for work has ended.",
    examples: [`${INSTANCE} 30m`],
    page: 'docs/operate/replaying.md',
  },
  finish: {
    description:
      "Makes a running drain stop waiting for the app's work. The drain still runs its checkpoint, stops the app and flushes the logs, but work that remains is cut short. The instance is not retained.",
    examples: [INSTANCE],
    page: 'docs/operate/replaying.md',
  },
  replay: {
    description:
      'Starts a new Step Functions execution that takes over the drain or launch of an instance. Use it when the execution has failed or seems stuck, or when none was started. The deadline stays the same, and steps that have ended on the instance are not repeated.',
    examples: [INSTANCE],
    page: 'docs/operate/replaying.md',
  },
  release: {
    description:
      'Lets Auto Scaling terminate an instance that was kept running after an unclean drain, and that status lists as retained or held. Work that remains on the instance is lost, so first save what you need.',
    examples: [INSTANCE],
    page: 'docs/operate/replaying.md',
  },
  pause: {
    description:
      "Suspends an Auto Scaling group's Terminate process, which stops scale-in, instance refresh and the replacement of unhealthy instances. Drains that have begun go on. The command resume undoes it.",
    examples: ['my-group'],
    page: 'docs/reference/commands.md',
  },
  resume: {
    description:
      "Resumes an Auto Scaling group's Terminate process, after the command pause or a workload's breaker suspended it. Surplus and unhealthy instances start to leave at once.",
    examples: ['my-group'],
    page: 'docs/reference/commands.md',
  },
};

/** The manual ships in the package, so a page is named by its place on this computer. */
const pathOf = (page: string) => join(PACKAGE_ROOT, page);

export const PROGRAM_HELP = `
A command's options and examples: asg-drain help COMMAND
Exit codes: 0 success, 1 a finding or failure, 2 bad input, 130 interrupted.
Manual: ${pathOf('docs/getting-started.md')}`;

export function addHelp(command: Command): Command {
  const { description, examples, page } = HELP[command.name()]!;
  const lines = examples.map((rest) => `  asg-drain ${command.name()} ${rest}`.trimEnd());
  const title = lines.length > 1 ? 'Examples:' : 'Example:';
  return command
    .description(description)
    .addHelpText('after', ['', title, ...lines, '', `Manual: ${pathOf(page)}`].join('\n'));
}
