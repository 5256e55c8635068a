/** Reads what holds a cluster's node, with the drain's own filters and the operator's credentials. */
import { clustersOf } from '../../lambdas/clusters';
import { KubernetesError } from '../../lambdas/clusters/eks/api';
import { isDrain, isStepOpen, type LifecycleRecord, stepOf } from '../../lambdas/core/record';
import { EMPTY_NODE } from '../../lambdas/drain/node-rules';
import type { Account } from '../account';
import { inBatches } from '../account/batches';
import { plain } from '../account/errors';
import type { Answer, Answers } from './answer';

export const isEmptying = (record: LifecycleRecord) => !!record.plan.cluster && isStepOpen(record, EMPTY_NODE);

function reasonFor(error: Error): string {
  if (error instanceof KubernetesError && error.name === 'Unauthorized')
    return 'Your credentials are not allowed to read the cluster: use a --profile whose EKS access entry may list pods, and get nodes and volumes.';
  return plain(error).message;
}

export async function readNodes(
  account: Account,
  records: readonly LifecycleRecord[],
  until: number,
  answers: Answers,
) {
  const clusterOf = clustersOf({ clientConfig: account.config, tls: account.tls });

  async function read(record: LifecycleRecord): Promise<Answer> {
    const { node, nodeState } = (isDrain(record) && record.emptying) || {};
    if (!node) return { unavailable: 'The drain has not found its node yet.' };
    const named = record.plan.cluster!;
    const since = stepOf(record, EMPTY_NODE)?.startedAt ?? node.cordonedAt;
    const holders = await (await clusterOf(named)).holders(node, { named, since, nodeState });
    return { holders, sample: [Date.now(), holders.reduce((sum, { count }) => sum + count, 0)] };
  }

  await inBatches(records, async (record) => {
    if (Date.now() >= until) return;
    answers.set(record.instanceId, await read(record).catch((error: Error) => ({ unavailable: reasonFor(error) })));
  });
}
