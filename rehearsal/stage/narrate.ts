import { instanceIdIn, type Stage } from './stage';

const STEP_LINES: Record<string, string> = {
  MarkDraining: 'marks itself as draining',
  Settle: 'serves until late traffic has settled',
  StopAdmission: 'stops admitting work',
  WaitForIdle: 'waits for its running work',
  Checkpoint: 'runs its checkpoint',
  Stop: 'reaches its stop step',
  FlushLogs: 'flushes its logs',
};

interface LogEntry {
  readonly message?: string;
  readonly instanceId?: string;
  readonly [field: string]: unknown;
}

const text = (value: unknown) => String(value);

/** The summary has the whole message. */
const brief = (message: string) => (message.length > 120 ? `${message.slice(0, 120).replace(/\S*$/, '')}…` : message);

const LOG_LINES: Record<string, (entry: LogEntry) => string> = {
  'Drain started': ({ trigger, deadline }) =>
    `claimed (${text(trigger)}), with ${Math.round((Date.parse(text(deadline)) - Date.now()) / 1000)} s to the deadline`,
  'Drain taken over': () => 'taken over by another execution',
  'Deregistration ended': () => 'is out of every load balancer',
  'Heartbeat recorded': ({ heartbeats }) => `heartbeat ${text(heartbeats)}`,
  Problem: ({ problem }) => `problem: ${brief(text(problem))}`,
  Ignored: ({ reason }) => `event ignored: ${text(reason).replace(/arn:\S+/, 'another execution')}`,
  'Drain ended': ({ outcome, result }) => `outcome ${text(outcome)}, result ${text(result)}`,
};

/** Turns what happens on a stage into the lines of its timeline. */
export function narrate(stage: Stage) {
  const said = new Set<string>();
  const once = (line: string | undefined, instanceId?: string) => {
    if (!line || said.has(`${instanceId} ${line}`)) return;
    said.add(`${instanceId} ${line}`);
    stage.say(line, instanceId);
  };
  stage.cloud.on('instance', ({ id, lifecycleState }) => {
    if (lifecycleState !== 'InService' && !lifecycleState.endsWith(':Proceed')) once(`is ${lifecycleState}`, id);
  });
  stage.cloud.on('log', ({ line }) => {
    const entry = JSON.parse(line) as LogEntry;
    once(LOG_LINES[entry.message ?? '']?.(entry), entry.instanceId);
  });
  stage.cloud.on('execution', ({ status, state, error, input, redriveCount }) => {
    // NotDrained fails on purpose, and the outcome has its own line.
    if (status === 'FAILED' && state !== 'NotDrained')
      stage.say(`the execution fails at ${state} with ${error}`, instanceIdIn(input));
    if (status === 'RUNNING' && redriveCount > 0) stage.say(`the execution resumes at ${state}`, instanceIdIn(input));
  });
  stage.on('step', (name, instanceId) => once(STEP_LINES[name], instanceId));
  stage.on('host', (event, instanceId) => {
    if (event.kind === 'signalled') once(`${event.unit} gets ${event.signal}`, instanceId);
    if (event.kind === 'exited') once(`${event.unit} ends with ${event.signal ?? `code ${event.code}`}`, instanceId);
  });
}
