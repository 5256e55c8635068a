import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { sleep } from '../clock';
import { signalProcess } from '../host/processes';
import { Sandbox } from '../host/sandbox';
import { Relay, type Target } from './relay';

export interface ClientFailure {
  /** Completes "The client …". */
  readonly ending: string;
  /** The end of its stdout and stderr. */
  readonly output: string;
}

export interface ClientResult {
  readonly runs: number;
  readonly failed: number;
  readonly firstFailure?: ClientFailure;
}

/** How long the last run may go on after the story has ended. */
const LAST_RUN_SECONDS = 60;
const BETWEEN_RUNS_MS = 250;
const OUTPUT_CHARACTERS = 4000;
/** A process that left the client's group may keep its output open. */
const LAST_OUTPUT_MS = 500;

/** The user's own client or job producer. It is run again and again, and a run that exits with 0 lost no work. */
export class Client {
  readonly relay: Relay;
  runs = 0;
  readonly failures: ClientFailure[] = [];
  private readonly sandbox = new Sandbox();
  private running = Promise.resolve();
  private isLastRun = false;
  private isOverdue = false;
  private killRun?: () => void;

  constructor(
    private readonly command: string,
    targets: () => readonly Target[],
    private readonly say: (text: string) => void,
  ) {
    this.relay = new Relay(targets);
  }

  get result(): ClientResult {
    return { runs: this.runs, failed: this.failures.length, firstFailure: this.failures[0] };
  }

  async start(variables: Readonly<Record<string, string>>): Promise<void> {
    const listening = this.relay.listen();
    this.running = listening.then(() => {
      this.say(`the client starts, with PORT=${this.relay.port}`);
      return this.keepRunning({ ...process.env, ...variables, HOST: '127.0.0.1', PORT: String(this.relay.port) });
    });
    await listening;
  }

  /** Starts no further run, and waits for the one that is under way. */
  async finish(): Promise<void> {
    this.isLastRun = true;
    if (this.killRun) this.say(`waiting up to ${LAST_RUN_SECONDS} s for the client to end`);
    const timer = setTimeout(() => {
      this.isOverdue = true;
      this.killRun?.();
    }, LAST_RUN_SECONDS * 1000);
    await this.running.finally(() => clearTimeout(timer));
  }

  async close(): Promise<void> {
    this.isLastRun = true;
    this.killRun?.();
    await this.running;
    this.relay.close();
    await this.sandbox.remove();
  }

  private async keepRunning(env: NodeJS.ProcessEnv): Promise<void> {
    while (!this.isLastRun) {
      const failure = await this.runOnce(env);
      this.runs++;
      if (failure) this.failures.push(failure);
      if (failure && !this.isLastRun && this.failures.length === 1) this.say(`the client ${failure.ending}`);
      await sleep(BETWEEN_RUNS_MS);
      this.relay.endFlows();
    }
  }

  private async runOnce(env: NodeJS.ProcessEnv): Promise<ClientFailure | undefined> {
    const run = this.sandbox.startSession(this.command, undefined, env);
    let output = '';
    for (const stream of [run.stdout, run.stderr])
      stream.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-OUTPUT_CHARACTERS)));
    const closed = new Promise((resolve) => run.once('close', resolve));
    this.killRun = () => signalProcess(-run.pid!, 'SIGKILL');
    await once(run, 'exit');
    this.killRun();
    this.killRun = undefined;
    await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
    this.sandbox.forget(run);
    if (run.exitCode === 0) return undefined;

    let ending = run.signalCode ? `was killed by ${run.signalCode}` : `exited with code ${run.exitCode}`;
    if (this.isOverdue) ending = `had not ended ${LAST_RUN_SECONDS} s after the instance left, and was killed`;
    return { ending, output: stripVTControlCharacters(output).trimEnd() };
  }
}
