/** What a message says, whatever its format. */
import { consoleOf } from '../core/console';
import type { Alert, AlertKind } from './alert';

/** The coordinator that speaks. */
export interface Origin {
  readonly partition: string;
  readonly region: string;
  readonly accountId: string;
  readonly hook: string;
}

const LOST_WORK = 'Assume that its running work was cut short.';

/** docs/operate/alerts.md has a section for each kind. */
const WORDING: Record<AlertKind, [headline: string, meaning: string]> = {
  unclean: ['a drain was not clean', 'The drain ran out of time or failed, so work may have been cut short.'],
  lost: ['a drain was lost', `The instance or its lifecycle action ended before the drain did. ${LOST_WORK}`],
  undrained: ['an instance left with no drain', `The instance was terminated before any drain began. ${LOST_WORK}`],
  retained: [
    'an instance is retained',
    'Its drain was not clean, so the instance keeps running. Save what you need from it, then release it.',
  ],
  held: [
    'an instance is held',
    'The instance should be retained, but its group lacks the retention policy. Auto Scaling will terminate it within 48 hours.',
  ],
  'launch-failed': ['a launch failed', 'A new instance did not become ready.'],
  'launch-blocked': [
    'a launch is blocked',
    'A new instance is waiting for an EBS volume, and no volume will become free until a person acts.',
  ],
  breaker: [
    'the breaker tripped',
    'Several drains of the group in a row were not clean. Fix the cause before you restart its refresh or resume its scale-in.',
  ],
  'near-deadline': [
    'a drain is near its deadline',
    'The drain has used three quarters of its time for work, and the app is still busy. You may still be able to extend it.',
  ],
  stuck: [
    'an instance is stuck',
    'The instance is waiting on the lifecycle hook, and its drain or launch is not making progress.',
  ],
  'wrong-platform': [
    'an instance has the wrong operating system',
    "The instance does not match its workload's platform, so no step can run on it. It will wait until its deadline.",
  ],
  denied: ['a permission is missing', 'AWS denied a call that asg-drain made. Tell the team that deploys asg-drain.'],
};

const MOST_CHARACTERS = 500;
const MOST_OTHERS_NAMED = 5;

/** Each stands in for a character that could end a code span, or begin a mention or a link. */
const LOOKALIKES: Record<string, string> = { '`': "'", '<': '‹', '>': '›', '@': '＠', '.': '․', ':': '꞉' };

/** One short line that no chat, pager or mail program takes for markup, a mention or a link. */
export function inert(text: string): string {
  const line = text.replace(/[\p{C}\s]+/gu, ' ').trim();
  const characters = [...line.replace(/[`<>@]|:(?=\/\/)|(?<=\S)\.(?=\p{L}{2})/gu, (one) => LOOKALIKES[one]!)];
  if (characters.length <= MOST_CHARACTERS) return characters.join('') || 'unknown';
  return `${characters.slice(0, MOST_CHARACTERS - 1).join('')}…`;
}

function commandsFor({ kind, instanceId, undo = [] }: Alert, { region, hook }: Origin): string[] {
  const ours = (verb: string) => `asg-drain ${verb} ${instanceId} --region ${region} --stack ${hook}`;
  return [
    ours('diagnose'),
    ...(kind === 'retained' || kind === 'held' ? [ours('release')] : []),
    ...(kind === 'stuck' ? [ours('replay')] : []),
    // A command must be exact, so one whose group's name cannot be shown as it is stays out.
    ...undo.map((command) => `${command} --region ${region}`).filter((command) => !/[`<>@&]|:\/\//.test(command)),
  ];
}

function linkFor({ execution, instanceId }: Alert, origin: Origin) {
  const links = consoleOf(origin);
  return execution ? links?.execution(execution) : links?.page('ec2/home', `#InstanceDetails:instanceId=${instanceId}`);
}

/** For alerts of one workload and kind. The first is told in full, and the others are counted. */
export function storyOf([first, ...rest]: readonly [Alert, ...Alert[]], origin: Origin) {
  const { kind, workload, instanceId, at } = first;
  const [headline, meaning] = WORDING[kind];
  const others = [...new Set(rest.map((alert) => alert.instanceId))].filter((id) => id !== instanceId);
  const named = others.slice(0, MOST_OTHERS_NAMED).join(', ') + (others.length > MOST_OTHERS_NAMED ? ', …' : '');
  return {
    kind,
    workload,
    instanceId,
    meaning,
    title: `${workload}: ${headline}`,
    group: inert(first.group),
    cause: inert(first.cause),
    time: new Date(at).toISOString(),
    accountId: origin.accountId,
    region: origin.region,
    others: others.length > 0 ? `${others.length} more: ${named}` : undefined,
    commands: commandsFor(first, origin),
    link: linkFor(first, origin),
    runbook: `docs/operate/alerts.md#${kind}`,
  };
}

export type Story = ReturnType<typeof storyOf>;
