// Prints the time from an app's going idle to its SIGTERM. docs/instance.md has the command.
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { ENDPOINTS, onInstance } from './harness';

const RUNS = 30;
const SAMPLE_PERIOD_MS = 100;

async function measure(probe: string, workload: object) {
  const lags: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    await onInstance({ workload, app: { active: '1' } }, async ({ port, drain, call, set, events }) => {
      get({ host: '127.0.0.1', port, path: '/hold' }, (response) => response.resume());
      const draining = drain();
      // Spread evenly over one period of sampling.
      await sleep(1200 + (SAMPLE_PERIOD_MS * run) / RUNS);
      const idleAt = Date.now();
      await Promise.all([call('/release'), set('active', '0')]);
      await draining;
      lags.push(events.find(({ kind }) => kind === 'signalled').at - idleAt);
    })();
  }
  const mean = Math.round(lags.reduce((sum, lag) => sum + lag) / RUNS);
  console.log(`${probe}: mean ${mean} ms, from ${Math.min(...lags)} to ${Math.max(...lags)} ms in ${RUNS} runs`);
}

void measure('endpoint', ENDPOINTS).then(() => measure('connections', {}));
