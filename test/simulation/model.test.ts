// The simulation trusts a model of the drain document. Here the model and the real shell get the same orders.
import { formatOrders, parseReport } from '../../lambdas/core/protocol';
import { ModelApp } from '../../rehearsal/model/app';
import { ModelMachine } from '../../rehearsal/model/machine';
import { stepNames } from '../../ssm-documents/render';
import { ENDPOINTS, INSTANCE_ID, onInstance, workloadOf } from '../instance/harness';

const settings = { ...ENDPOINTS, checkpoint: { run: 'true' } };
/** Only an app that never exits gets a short time to stop, since a busy machine could make any other miss it. */
const withStop = (written, { onTerm }: any) => ({ ...written, stop: { timeout: onTerm ? '1s' : '20s' } });
const soon = { workUntil: 1500 };

async function modelled(quirk, workMs, { mode = 'stop', ...times }, written) {
  const workload = workloadOf(written);
  const machine = new ModelMachine(new ModelApp(quirk).workFor(workMs), {
    instanceId: () => INSTANCE_ID,
    workloadOf: () => workload,
  });
  const offsets = Object.entries({
    settleUntil: 0,
    workUntil: 40_000,
    finishBy: 400_000,
    sliceUntil: 50_000,
    ...times,
  });
  const order: any = {
    instanceId: INSTANCE_ID,
    drain: 1,
    fence: 1,
    mode,
    ...Object.fromEntries(offsets.map(([key, ms]) => [key, Date.now() + ms])),
  };
  const outputs = [];
  for (const name of stepNames(workload)) {
    const delivery = { documentName: 'api', parameters: { orders: formatOrders([order]) } };
    outputs.push((await machine.runStep({ name, script: '', timeoutSeconds: 60 }, delivery)).stdout);
  }
  return parseReport(1, outputs);
}

const gist = ({ steps, finished }) => ({ finished, steps: steps.map(({ name, status }) => `${name} ${status}`) });

test.concurrent.each([
  ['idle', {}, undefined, 0, {}],
  ['busy at the end of its slice', { active: '1' }, undefined, 60_000, { sliceUntil: 300 }],
  ['busy at the deadline, and kept', { active: '1' }, undefined, 60_000, { ...soon, mode: 'keep' }],
  ['not settled at the deadline', {}, undefined, 0, { ...soon, settleUntil: 30_000 }],
  ['watched', {}, undefined, 0, { mode: 'watch' }],
  ['told too late', {}, undefined, 0, { finishBy: -1 }],
  ['answering nonsense', { active: 'soon' }, 'answers-nonsense', 0, soon],
  ['refusing to drain', { drainStatus: '500' }, 'refuses-to-drain', 0, soon],
  ['ignoring SIGTERM', { onTerm: 'ignore' }, 'ignores-sigterm', 0, {}],
])('the model and the shell agree on an app that is %s', (_, app, quirk, workMs, order: any) =>
  onInstance({ workload: withStop(settings, app), app }, async ({ drain }) => {
    const [real, model] = await Promise.all([drain(order), modelled(quirk, workMs, order, withStop(settings, app))]);
    expect(gist(model)).toEqual(gist(real));
  })(),
);

const worker = { preset: 'queue-worker', port: undefined };

test.concurrent.each([
  ['exits when told', worker, {}, undefined, {}],
  ['never exits', worker, { onTerm: 'ignore' }, 'ignores-sigterm', soon],
  ['makes no progress', { ...settings, stallLimit: '1s' }, { active: '1' }, undefined, {}],
])('the model and the shell agree on a worker that %s', (_, written, app: any, quirk, order) =>
  onInstance({ workload: withStop(written, app), app }, async ({ drain }) => {
    const [real, model] = await Promise.all([
      drain(order),
      modelled(quirk, app.active ? 1500 : 0, order, withStop(written, app)),
    ]);
    expect(gist(model)).toEqual(gist(real));
  })(),
);
