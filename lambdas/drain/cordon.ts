import { causeOfError } from '../aws/errors';
import type { Ec2Instance } from '../aws/instances';
import type { DrainRecord } from '../core/record';
import type { Job } from '../workflow/job';

export const saveEmptying = (job: Job<DrainRecord>, change: DrainRecord['emptying']) =>
  job.save(({ emptying }) => ({ emptying: { ...emptying, ...change } }));

/** Finds the instance in its cluster and keeps new work and traffic away from it, unless it has not joined. */
export async function cordon(job: Job<DrainRecord>, instance: Ec2Instance): Promise<void> {
  const { plan, emptying } = job.record;
  if (emptying?.node) return;
  const cluster = await job.context.cluster(plan.cluster!);
  const name = await cluster.find(instance);
  if (!name) return;
  const atCordon = await cluster.cordon?.(name, plan.cluster!);
  if (cluster.sendsEvents) await job.context.nodes.remember(name, instance.instanceId);
  const cordonedAt = Date.now();
  // The workload's own settle time stands for every load balancer.
  const note = (error: unknown) => job.note(causeOfError(error));
  const traffic = plan.settleSeconds === undefined ? await cluster.ownTraffic?.(cordonedAt, note) : undefined;
  // A node that is cordoned again keeps what its checks have found.
  const nodeState = emptying?.nodeState ?? atCordon;
  await saveEmptying(job, { node: { name, cordonedAt, traffic }, nodeState });
}
