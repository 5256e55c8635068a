/** The commands that work on an AWS account. */
import { InvalidArgumentError, type Command } from 'commander';
import { parseExtension } from '../lambdas/core/duration';
import { isInstanceId } from '../lambdas/core/signal';
import { plain } from './account/errors';

/** Gets the command's options, then its arguments; says whether all was good. Bad input is an `InvalidArgumentError`. */
type Run = (options: never, ...operands: never[]) => boolean | Promise<boolean>;
export type Load = () => Promise<{ run: Run }>;
type Register = (usage: string, summary: string, load: Load) => Command;

function instanceId(text: string): string {
  if (!isInstanceId(text)) throw new InvalidArgumentError('It must look like i-0123456789abcdef0.');
  return text;
}

function extension(text: string): number {
  const seconds = parseExtension(text);
  if (!seconds) throw new InvalidArgumentError('It must be whole seconds with a unit, such as 90s, 30m or 1h30m.');
  return seconds;
}

export function registerOperations(register: Register): void {
  const reading = (usage: string, summary: string, load: Load): Command =>
    register(usage, summary, async () => {
      const { run } = await load();
      return {
        run: (...given) => Promise.resolve(run(...given)).catch((error: Error) => Promise.reject(plain(error))),
      };
    })
      .helpGroup('In an AWS account:')
      .option('--profile <name>', 'the AWS profile')
      .option('--region <name>', 'the AWS Region')
      .option('--stack <name>', 'the name of the asg-drain stack, if the Region has several');

  const changing = (usage: string, summary: string, load: Load): Command =>
    reading(usage, summary, load)
      .option('--dry-run', 'show the change, and do not make it')
      .option('-y, --yes', 'make the change without asking');

  const instance = ['<instance>', "the EC2 instance's id", instanceId] as const;
  const group = ['<group>', "the Auto Scaling group's name"] as const;

  reading('status', 'list current and recent drains', () => import('./status/index.js'))
    .option('--watch', 'refresh until Ctrl-C')
    .option('--group <name>', 'list only this Auto Scaling group')
    .option('--workload <name>', 'list only this workload');
  reading('show', "show the timeline of an instance's drain", () => import('./show/index.js'))
    .argument(...instance)
    .option('--report <file>', 'write the timeline to one HTML page');
  reading('diagnose', 'explain a slow, stuck or failed drain', () => import('./diagnose/index.js'))
    .argument(...instance)
    .option('--queue <url...>', "also check these SQS queues, which the instance's workers read");
  reading('doctor', 'check groups for anything that would spoil a drain', () => import('./doctor/index.js'))
    .option('--queue <url...>', 'also check these SQS queues, which the workers read')
    .option('--group <name>', 'check only this Auto Scaling group');
  reading('init', 'propose a configuration for an existing group', () => import('./init.js')).argument(...group);

  changing('attach', 'tag a group, so that its instances are drained', () => import('./actions/attach.js'))
    .argument(...group)
    .argument('[workload]', 'the name of a deployed workload; optional if there is only one');
  changing('detach', 'untag a group, so that it is no longer drained', () => import('./actions/detach.js')).argument(
    ...group,
  );
  changing('drain', 'drain and terminate one instance', () => import('./actions/drain.js'))
    .argument(...instance)
    .option('--decrement', 'shrink the group by one')
    .option('--no-decrement', 'have the group launch a replacement');
  changing('extend', 'give a running drain more time', () => import('./actions/extend.js'))
    .argument(...instance)
    .argument('<duration>', 'the time to add to the deadline, such as 90s, 30m or 1h30m', extension);
  changing('finish', 'stop waiting for work, and finish a drain now', () => import('./actions/finish.js')).argument(
    ...instance,
  );
  changing('replay', 'take over a stuck drain with a new execution', () => import('./actions/replay.js')).argument(
    ...instance,
  );
  changing('release', 'let a retained or held instance be terminated', () => import('./actions/release.js')).argument(
    ...instance,
  );
  changing('pause', 'stop a group from terminating instances', () => import('./actions/pause.js')).argument(...group);
  changing('resume', 'let a group terminate instances again', () => import('./actions/resume.js')).argument(...group);
}
