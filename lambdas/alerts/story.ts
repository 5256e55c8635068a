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

const LOST_WORK = 'Assume that its running work was cut.';

const WORDING: Record<AlertKind, [headline: string, meaning: string]> = {
  unclean: ['a drain was not clean', 'It ran out of time or failed, so work may have been cut short.'],
  lost: ['a drain was lost', `The hook or the instance ended before the drain did. ${LOST_WORK}`],
  undrained: ['an instance left with no drain', LOST_WORK],
  retained: ['an instance is retained', 'It keeps running until you release it. First save what you need.'],
  held: ['an instance is held', 'It should be retained, but its group lacks the policy. It ends within 48 hours.'],
  'launch-failed': ['a launch failed', 'The new instance was not proved ready.'],
  'launch-blocked': ['a launch is blocked', 'It waits for a volume that will not come free without a person.'],
  breaker: ['the breaker tripped', "The group's drains keep failing. Mend the cause before you undo what it stopped."],
  'near-deadline': ['a drain is near its deadline', 'It has used three quarters of its time, and work remains.'],
  stuck: ['an instance is stuck', 'It waits on the lifecycle hook, and nothing moves it on.'],
  'wrong-platform': [
    "an instance's system does not match",
    'No step can run on it, so it waits out its deadline and nothing is proved.',
  ],
  denied: ['a permission is missing', "AWS denied the coordinator a call. Tell the coordinator's owner."],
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
  };
}

export type Story = ReturnType<typeof storyOf>;
