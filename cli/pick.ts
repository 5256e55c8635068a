import { InvalidArgumentError } from 'commander';
import type { Workload } from '../lambdas/core/workload';

/** The value that `name` stands for, in any letter case. */
export function pick<Value>(what: string, name: string, choices: Record<string, Value>): Value {
  const found = Object.entries(choices).find(([key]) => key.toLowerCase() === name.trim().toLowerCase());
  if (!found)
    throw new InvalidArgumentError(`There is no ${what} "${name}". Choose from: ${Object.keys(choices).join(', ')}.`);
  return found[1];
}

/** The workload that `--workload` names, or the only one. */
export function pickWorkload(workloads: readonly Workload[], name?: string): Workload {
  if (name === undefined && workloads.length === 0)
    throw new InvalidArgumentError('The configuration file has no workloads. Add one, or pass another --config.');
  const byName = Object.fromEntries(workloads.map((workload) => [workload.name, workload]));
  if (name === undefined && workloads.length > 1) {
    throw new InvalidArgumentError(`Name the app's workload with --workload: ${Object.keys(byName).join(', ')}.`);
  }
  return pick('workload', name ?? workloads[0]!.name, byName);
}
