/** Declares and withdraws workloads. A name has one owner. Each change may be repeated. */
import { ConfigError } from '../config';
import { MAX_WORKLOADS } from '../config/schema';
import { COORDINATOR_OWNER } from '../lambdas/core/names';
import { lackedBy } from '../lambdas/core/needs';
import { exclusively } from '../lambdas/reconcile/lock';
import type { Context } from './context';
import type { Claim, Declaration } from './declarations';
import { publish, workloadOf } from './publish';

/** Who asks. `requestId` holds the lock. */
export interface Caller {
  readonly owner: string;
  readonly requestId: string;
  /** Another owner whose names it may take: the coordinator's own stack, for the coordinator. */
  readonly takesFrom?: string;
}

export async function locked(context: Context, { requestId }: Caller, work: () => Promise<void>) {
  if (!(await exclusively(context, requestId, work)))
    throw new Error('The coordinator is busy with another deploy or a sweep. Deploy again in a few minutes.');
}

const refusal = (name: string, message: string, fix: string) =>
  new ConfigError([{ path: ['workloads', name], message, fix }]);

/** The name is another owner's. */
export class NameTaken extends ConfigError {
  constructor(
    name: string,
    readonly owner: string,
  ) {
    const fix = 'Choose another name, or remove that workload first.';
    super([{ path: ['workloads', name], message: `is owned by ${owner}`, fix }]);
  }
}

export function assertOwns({ owner, takesFrom }: Caller, name: string, declaration?: Declaration) {
  if (declaration && ![owner, takesFrom].includes(declaration.owner)) throw new NameTaken(name, declaration.owner);
}

/** The coordinator's stack grants what its own workloads need. A team's may need only what it has granted. */
async function assertProvidedFor({ registry }: Context, claim: Claim) {
  const workload = workloadOf(claim);
  const { provisions } = (await registry.catalogue()) ?? {};
  if (!provisions)
    throw refusal(
      claim.name,
      'cannot be declared until the coordinator is fully deployed',
      "Deploy again when the coordinator's deploy has ended.",
    );
  const lacked = new Map(lackedBy(provisions, workload).map(({ key, allow }) => [allow, key]));
  const problems = [...lacked].map(([allow, key]) => ({
    path: ['workloads', claim.name, key],
    message: 'needs something that the coordinator does not allow',
    fix: `Ask the coordinator's owner to add \`${allow}\` under allow, and to deploy the coordinator again.`,
  }));
  if (problems.length > 0) throw new ConfigError(problems);
}

export async function declare(context: Context, caller: Caller, claim: Claim) {
  const { declarations } = context;
  const { owner } = caller;
  const workload = workloadOf(claim).name.toLowerCase();
  await locked(context, caller, async () => {
    const before = await declarations.get(workload);
    assertOwns(caller, claim.name, before);
    if (owner !== COORDINATOR_OWNER) {
      await assertProvidedFor(context, claim);
      if (!before && (await declarations.all()).length >= MAX_WORKLOADS)
        throw refusal(
          claim.name,
          `cannot be added, since the coordinator already has its limit of ${MAX_WORKLOADS} workloads`,
          'Let groups with the same settings share one workload.',
        );
    }
    const others = before?.owner === owner ? before.claims.filter(({ resource }) => resource !== claim.resource) : [];
    const declaration = { workload, owner, claims: [...others, claim] };
    await declarations.save(declaration);
    await publish(context, declaration);
  });
}

/** Withdraws one resource's claim, or all of the owner's. Another owner's workload is left alone, with no error. */
export async function withdraw(context: Context, caller: Caller, name: string, resource?: string) {
  const { declarations } = context;
  await locked(context, caller, async () => {
    const before = await declarations.get(name.toLowerCase());
    if (before?.owner !== caller.owner) return;
    const claims = resource === undefined ? [] : before.claims.filter((claim) => claim.resource !== resource);
    await publish(context, { ...before, claims });
    await (claims.length > 0 ? declarations.save({ ...before, claims }) : declarations.drop(before.workload));
  });
}
