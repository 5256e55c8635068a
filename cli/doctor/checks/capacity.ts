import { advice, type Check, finding, type Finding } from '../../troubleshooting/check';
import type { Site } from '../site';
import { ecsShortage, frozenServices } from './ecs';
import { eksShortage, frozenBudgets } from './eks';

/** What `doctor` can ask of one kind of cluster. A check does not apply to a kind that has no entry for it. */
interface ClusterChecks {
  /** Says why the work of an instance would not fit on the others. */
  readonly shortage?: (site: Site, cluster: string) => Promise<string | undefined>;
  /** Finds the work that can never be moved. */
  readonly frozen?: (site: Site, cluster: string) => Promise<Finding[]>;
}

const CLUSTER_CHECKS: Record<string, ClusterChecks> = {
  ecs: { shortage: ecsShortage, frozen: frozenServices },
  eks: { shortage: eksShortage, frozen: frozenBudgets },
};

const checksOf = ({ plan: { cluster } }: Site): ClusterChecks => (cluster && CLUSTER_CHECKS[cluster.kind]) ?? {};

async function judgeCapacity(site: Site): Promise<Finding[]> {
  const { group, plan } = site;
  // With weights, the sizes are in units.
  const neededSize = group.desired + group.members.reduce((most, { weight }) => Math.max(most, weight), 1);
  const isFull = neededSize > group.maxSize;
  const full = `The group's maximum size of ${group.maxSize} leaves no room for one more instance`;
  if (!plan.cluster) {
    // A stateful replacement never comes first.
    if (!isFull || group.maxSize === 0 || plan.volume) return [];
    const note = plan.rebalance === 'replace' ? finding : advice;
    return [
      note(
        `${full}, so an instance cannot be replaced ahead of scheduled maintenance or on a rebalance recommendation.`,
        `Raise MaxSize to ${neededSize}.`,
      ),
    ];
  }
  const shortage = await checksOf(site).shortage?.(site, plan.cluster.name);
  if (!shortage) return [];
  return isFull
    ? [finding(`${shortage} ${full}, so a drain could wait out its deadline.`, 'Raise MaxSize, and add an instance.')]
    : [advice(shortage, 'Add an instance, or confirm that something grows the cluster when work cannot be placed.')];
}

export const spareCapacity: Check<Site> = {
  name: 'spare-capacity',
  appliesTo: (site) => !site.plan.cluster || checksOf(site).shortage !== undefined,
  run: judgeCapacity,
};

export const disruptionBudgets: Check<Site> = {
  name: 'disruption-budgets',
  appliesTo: (site) => checksOf(site).frozen !== undefined,
  run: (site) => checksOf(site).frozen?.(site, site.plan.cluster!.name),
};
