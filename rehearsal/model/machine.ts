/** The drain document's behaviour without a shell, for the virtual clock. A test holds it against the real one. */
import { ORDERS_PARAMETER, formatOrders, type Mode, type Order, type StepStatus } from '../../lambdas/core/protocol';
import type { Workload } from '../../lambdas/core/workload';
import { stepNames } from '../../ssm-documents/render';
import type { Delivery, Machine, ShellResult, ShellStep } from '../machine';
import type { ModelApp } from './app';
import { STEPS, type Ending, type Run } from './steps';

interface Stored {
  readonly status: StepStatus;
  readonly line: string;
}

const NOTHING: ShellResult = { exitCode: 0, stdout: '', stderr: '' };

class Superseded extends Error {}

export class ModelMachine implements Machine {
  instanceId = '';
  /** Every document that has run here. */
  readonly documents = new Set<string>();
  private terms?: Order;
  private readonly tickets = new Set<string>();
  private readonly results = new Map<string, Stored>();
  private readonly starts = new Map<string, number>();
  private readonly sleepers = new Set<() => void>();
  private down = false;

  constructor(
    readonly app: ModelApp,
    private readonly workloadOf: (document: string) => Workload,
  ) {}

  async runStep({ name }: ShellStep, delivery: Delivery): Promise<ShellResult> {
    this.documents.add(delivery.documentName);
    const order = orderOf(delivery, this.instanceId);
    if (!order) return NOTHING;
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
    this.down = true;
    this.rouse();
    return Promise.resolve();
  }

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
    const workload = this.workloadOf(delivery.documentName);
    const names = stepNames(workload);
    const key = (step: string) => `${order.drain} ${step}`;
    const earlier = names
      .slice(0, names.indexOf(name))
      .map((step) => [step, this.results.get(key(step))?.status] as const);
    if (earlier.some(([, status]) => !status)) return NOTHING;

    const startedAt = this.starts.get(key(name)) ?? Date.now();
    this.starts.set(key(name), startedAt);
    const samples: string[] = [];
    let stored: Stored | undefined;
    while (!stored) {
      const run: Run = {
        app: this.app,
        workload,
        order: this.merged(order),
        earlier: new Map(earlier),
        startedAt,
        samples,
      };
      stored = this.results.get(key(name));
      if (stored) break;
      const next = STEPS[name]!(run);
      const ending: Ending | undefined =
        'status' in next ? next : !next.busy && Date.now() >= order.sliceUntil ? { status: 'waiting' } : undefined;
      if (ending) {
        stored = {
          ...ending,
          line: `step ${name} ${ending.status} ${startedAt} ${Date.now()} ${ending.detail ?? ''}`.trim(),
        };
        if (ending.status === 'waiting') this.tickets.delete(formatOrders([order]));
        else this.results.set(key(name), stored);
      } else if ('until' in next) {
        await this.sleepUntil(next.busy ? next.until : Math.min(next.until, order.sliceUntil));
      }
    }
    const { items } = this.app;
    const last = [...(items ? [`items ${items.completed} ${items.cancelled} ${items.unknown}`] : []), 'finished'];
    const lines = [stored.line, ...samples, ...(name === names.at(-1) ? last : [])];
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
  return { instanceId, drain: at(1), fence: at(2), mode: fields[3] as Mode, ...times };
}
