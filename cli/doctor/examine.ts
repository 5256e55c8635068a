import { InvalidArgumentError } from 'commander';
import { closest } from 'fastest-levenshtein';
import { chunks } from '../../lambdas/aws/client';
import type { Group } from '../../lambdas/aws/groups';
import { isOfRival } from '../../lambdas/core/hook';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { type Plan, planFor } from '../../lambdas/core/plan';
import { ourCommand } from '../account/command-line';
import { type Finding, finding, notChecked, runChecks } from '../troubleshooting/check';
import { readGroup, readHooks } from '../troubleshooting/group';
import { CHECKS } from './checks';
import { fleetOf, type Planned } from './fleet';
import type { Progress } from './progress';
import { type Site, siteOf } from './site';
import type { Survey } from './survey';

/** The account's rate limits are shared with its drains. */
const GROUPS_AT_ONCE = 4;

/** A finding as `doctor` prints it. Only the kind `finding` is a fault. */
const noteOf = (check: string, found: Finding) => ({
  check,
  kind: found.notChecked ? 'notChecked' : found.harmless ? 'advice' : 'finding',
  message: found.cause,
  remedy: found.advice,
  couldNotRun: found.couldNotRun,
});

export type Note = ReturnType<typeof noteOf>;

export interface Examined {
  readonly group: string;
  readonly workload?: string;
  readonly passed: readonly string[];
  readonly notes: readonly Note[];
}

async function judgeTag({ account }: Survey, group: Group, plans: readonly Plan[]): Promise<Finding[]> {
  const tag = group.tags.get(WORKLOAD_TAG);
  const names = plans.map(({ name }) => name);
  const attach = ourCommand(account.options, 'attach', group.name, closest(tag ?? group.name, names) ?? 'WORKLOAD');
  const remedy = `Deploy a workload for it, or run: ${attach}`;
  if (tag === undefined) return [finding(`The group has no tag ${WORKLOAD_TAG}, so it is not drained.`, remedy)];
  const hooks = (await readHooks(account, group.name)).map(({ name }) => name);
  const rival = hooks.find(isOfRival(account.hook));
  const last = (await account.registry.attachment(group.name))?.plan.name;
  const effect =
    last && names.includes(last)
      ? `. The group is still drained by its last workload, ${last}`
      : ', so the group is not drained';
  return rival
    ? [
        notChecked(
          `Another coordinator has this group, with the hook ${rival}.`,
          "Run doctor again with --stack and that coordinator's stack name.",
        ),
      ]
    : [finding(`The group's tag names the workload "${tag}", which is not deployed${effect}.`, remedy)];
}

async function examineGroup(survey: Survey, group: Group, plans: readonly Plan[], site?: Site): Promise<Examined> {
  const results = site
    ? [{ check: 'tag', findings: [] }, ...(await runChecks(CHECKS, site))]
    : await runChecks([{ name: 'tag', run: () => judgeTag(survey, group, plans) }], survey);
  return {
    group: group.name,
    workload: site?.plan.name,
    passed: results.filter(({ findings }) => findings.every(({ harmless }) => harmless)).map(({ check }) => check),
    notes: results.flatMap(({ check, findings }) => findings.map((found) => noteOf(check, found))),
  };
}

async function chooseGroups({ account, onlyGroup: name }: Survey): Promise<Group[]> {
  if (name === undefined) return account.groups.tagged();
  const group = await readGroup(account, name);
  if (!group)
    throw new InvalidArgumentError(
      `${account.region} has no Auto Scaling group named "${name}". Check the name, --region and --profile.`,
    );
  return [group];
}

/** Runs every check on every tagged group, or on the one that is named. */
export async function examine(survey: Survey, progress?: Progress): Promise<Examined[]> {
  const [groups, { plans }] = await Promise.all([chooseGroups(survey), survey.account.registry.read()]);
  if (groups.length === 0) {
    const attach = ourCommand(survey.account.options, 'attach', 'GROUP', 'WORKLOAD');
    throw new Error(`No group has the tag ${WORKLOAD_TAG}, so nothing is drained. Run: ${attach}`);
  }
  const planned = new Map<Group, Planned>();
  for (const group of groups) {
    const plan = planFor(group, plans);
    if (plan) planned.set(group, { group, plan });
  }
  const fleet = fleetOf(survey, [...planned.values()]);
  const examineOne = (group: Group) => {
    const one = planned.get(group);
    return examineGroup(survey, group, plans, one && siteOf(survey, fleet, one));
  };
  const examined: Examined[] = [];
  for (const batch of chunks(groups, GROUPS_AT_ONCE)) {
    progress?.show(examined.length, groups.length);
    examined.push(...(await Promise.all(batch.map(examineOne))));
  }
  return examined;
}
