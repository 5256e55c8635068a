import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { parseWorkloads, type WorkloadProps } from '../lambdas/core/config';
import type { Workload } from '../lambdas/core/workload';

export function readConfigFile(path: string): {
  input: { workloads: Record<string, WorkloadProps> };
  workloads: Workload[];
} {
  const input = parse(readFileSync(path, 'utf8'), { merge: true }) as { workloads: Record<string, WorkloadProps> };
  return { input, workloads: parseWorkloads(input) };
}
