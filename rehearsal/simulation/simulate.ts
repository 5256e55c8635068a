import { availableParallelism } from 'node:os';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import { runOnce, type RunResult, type Violation } from './run';

export interface Simulation {
  readonly runs: number;
  readonly seed: number;
  readonly violations: Violation[];
  /** How many drains ended in each way, and how many calls met a fault: the proof that the runs tried something. */
  readonly outcomes: Record<string, number>;
  readonly faults: number;
  /** Clean drains by preset. A preset whose drains all fail would keep every promise. */
  readonly drained: Record<string, number>;
}

/** A worker pays seconds to load the CDK and to synthesize. */
const RUNS_PER_WORKER = 150;

function tally(counts: Record<string, number>, names: readonly string[]) {
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
}

/** Plays the runs `seed`, `seed + 1` and so on, spread over the cores. */
export async function simulate(runs: number, seed: number, onProgress: (done: number) => void): Promise<Simulation> {
  const workers = Math.max(1, Math.min(availableParallelism(), Math.floor(runs / RUNS_PER_WORKER)));
  const total = { runs: 0, seed, violations: [] as Violation[], outcomes: {}, drained: {}, faults: 0 };
  const add = ({ violations, outcomes, drained, faults }: RunResult) => {
    total.violations.push(...violations);
    tally(total.outcomes, outcomes);
    tally(total.drained, drained);
    total.faults += faults;
    onProgress(++total.runs);
  };
  const share = (index: number) =>
    new Promise((resolve, reject) => {
      const workerData = { first: seed + index, step: workers, end: seed + runs };
      // A run makes much short-lived garbage, which a larger nursery collects for next to nothing.
      const worker = new Worker(__filename, { workerData, resourceLimits: { maxYoungGenerationSizeMb: 192 } });
      worker.on('message', add).on('error', reject).on('exit', resolve);
    });
  await Promise.all(Array.from({ length: workers }, (_, index) => share(index)));
  if (total.runs !== runs) throw new Error(`Only ${total.runs} of ${runs} runs reported back.`);
  total.violations.sort((a, b) => a.seed - b.seed);
  return total;
}

async function work({ first, step, end }: { first: number; step: number; end: number }) {
  for (let seed = first; seed < end; seed += step) parentPort?.postMessage(await runOnce(seed));
}

if (!isMainThread && require.main === module) void work(workerData as Parameters<typeof work>[0]);
