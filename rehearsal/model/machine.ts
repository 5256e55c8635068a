/** The documents' behaviour without a shell, for the virtual clock. A test holds it against the real one. */
import { ORDERS_PARAMETER, VOLUME_PARAMETER, formatOrders } from '../../lambdas/core/protocol';
import type { Order, StepStatus } from '../../lambdas/core/protocol';
import type { Workload } from '../../lambdas/core/workload';
import { launchStepNames, stepNames } from '../../ssm-documents/render';
import type { Delivery, Machine, ShellResult, ShellStep } from '../machine';
import { ModelApp } from './app';
import { inspect } from './inspect';
import { stepOf, type Disks, type Ending, type Run } from './steps';

interface Stored {
  readonly status: StepStatus;
  readonly line: string;
}

export interface Surroundings {
  readonly instanceId: () => string;
  readonly workloadOf: (document: string) => Workload;
  readonly disks?: Disks;
}

const NOTHING: ShellResult = { exitCode: 0, stdout: '', stderr: '' };

class Superseded extends Error {}

export class ModelMachine implements Machine {
  /** Every document that has run here. */
  readonly documents = new Set<string>();
  /** Each run of the app, the current one last. */
  readonly apps: ModelApp[];
  private terms?: Order;
  private readonly tickets = new Set<string>();
  private readonly results = new Map<string, Stored>();
  private readonly starts = new Map<string, number>();
  private readonly sleepers = new Set<() => void>();
  private down = false;

  constructor(
    app: ModelApp,
    private readonly surroundings: Surroundings,
  ) {
    this.apps = [app];
  }

  get app(): ModelApp {
    return this.apps.at(-1)!;
  }

  async runStep({ name }: ShellStep, delivery: Delivery): Promise<ShellResult> {
    this.documents.add(delivery.documentName);
    const order = orderOf(delivery, this.surroundings.instanceId());
    if (!order) return NOTHING;
    if (order.mode === 'inspect') {
      const lines = name === 'Prepare' ? inspect(this.app, this.surroundings.workloadOf(delivery.documentName)) : [];
      return { ...NOTHING, stdout: lines.map((line) => `${order.drain} ${line}\n`).join('') };
    }
    try {
      if (name === 'Prepare' && Date.now() < order.finishBy) this.admit(order);
      return this.tickets.has(formatOrders([order])) ? await this.run(name, order, delivery) : NOTHING;
    } catch (error) {
      if (error instanceof Superseded) return NOTHING;
      throw error;
    }
  }

  shutDown(): Promise<void> {
    this.app.end('shut-down');
    this.surroundings.disks?.unmount();
    this.down = true;
    this.rouse();
    return Promise.resolve();
  }

  /** /run is empty again, and the unit starts by itself. */
  boot(): Promise<void> {
    this.down = false;
    this.terms = undefined;
    [this.tickets, this.results, this.starts].forEach((state) => state.clear());
    this.restart();
    return Promise.resolve();
  }

  private readonly restart = () => void this.apps.push(new ModelApp());

  private admit(order: Order) {
    this.terms = this.merged(order);
    this.tickets.add(formatOrders([order]));
    this.rouse();
  }

  private merged(order: Order): Order {
    const { terms } = this;
    if (this.down) throw new Superseded();
    if (!terms || terms.drain < order.drain) return order;
    if (terms.drain > order.drain || terms.fence > order.fence) throw new Superseded();
    return {
      ...order,
      settleUntil: Math.max(terms.settleUntil, order.settleUntil),
      workUntil: Math.min(terms.workUntil, order.workUntil),
      finishBy: Math.min(terms.finishBy, order.finishBy),
    };
  }

  private async run(name: string, order: Order, delivery: Delivery): Promise<ShellResult> {
    const { workloadOf, disks } = this.surroundings;
    const workload = workloadOf(delivery.documentName);
    const names = (order.mode === 'launch' ? launchStepNames : stepNames)(workload);
    // What was skipped for the sake of keeping the instance is done after all if a later order says to stop it.
    const keyOf = (step: string) => `${order.drain} ${step}`;
    const resultOf = (step: string) =>
      this.results.get(keyOf(step)) ?? this.results.get(`${keyOf(step)} ${order.mode}`);
    const earlier = new Map(names.slice(0, names.indexOf(name)).map((step) => [step, resultOf(step)?.status]));
    if ([...earlier.values()].includes(undefined)) return NOTHING;

    const startedAt = this.starts.get(`${keyOf(name)} ${order.mode}`) ?? Date.now();
    this.starts.set(`${keyOf(name)} ${order.mode}`, startedAt);
    const volumeId = delivery.parameters[VOLUME_PARAMETER]?.split(':')[0];
    const fixed = { workload, earlier, startedAt, samples: [] as string[], disks, volumeId, restart: this.restart };
    let stored: Stored | undefined;
    while (!stored) {
      const run: Run = { ...fixed, app: this.app, order: this.merged(order) };
      stored = resultOf(name);
      if (stored) break;
      const next = stepOf(name, order.mode)(run);
      if ('until' in next && (next.busy || Date.now() < order.sliceUntil)) {
        await this.sleepUntil(next.busy ? next.until : Math.min(next.until, order.sliceUntil));
        continue;
      }
      const { status, detail = '' }: Ending = 'status' in next ? next : { status: 'waiting' };
      stored = { status, line: `step ${name} ${status} ${startedAt} ${Date.now()} ${detail}`.trim() };
      if (status === 'waiting') this.tickets.delete(formatOrders([order]));
      else this.results.set(status === 'skipped' ? `${keyOf(name)} ${order.mode}` : keyOf(name), stored);
    }
    const { items } = this.app;
    const last = [...(items ? [`items ${items.completed} ${items.cancelled} ${items.unknown}`] : []), 'finished'];
    const lines = [
      stored.line,
      ...fixed.samples,
      ...(name === names.at(-1) && stored.status !== 'waiting' ? last : []),
    ];
    const exitCode = stored.status === 'failed' || stored.status === 'expired' ? 1 : 0;
    return { exitCode, stdout: lines.map((line) => `${order.drain} ${line}\n`).join(''), stderr: '' };
  }

  private sleepUntil(at: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.max(1, at - Date.now()));
      this.sleepers.add(wake);
    });
  }

  private rouse() {
    this.sleepers.forEach((wake) => wake());
  }
}

function orderOf({ parameters }: Delivery, instanceId: string): Order | undefined {
  const own = parameters[ORDERS_PARAMETER]?.split(',').find((order) => order.startsWith(`${instanceId}:`));
  if (!own) return undefined;
  const fields = own.split(':');
  const at = (index: number) => Number(fields[index]);
  const times = { settleUntil: at(4), workUntil: at(5), finishBy: at(6), sliceUntil: at(7) };
  return { instanceId, drain: at(1), fence: at(2), mode: fields[3] as Order['mode'], ...times };
}
