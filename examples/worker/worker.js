// Runs the jobs of an SQS queue. A message is {"key": "order-17", "steps": 40}, and a step takes 100 ms.
// For a rehearsal, what happens to each job is a line in the file that LEDGER names.
const { appendFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { drainable } = require('asg-drain/drainable');
const { JobRecord } = require('./store');

const { QUEUE_URL, STORE, CONCURRENCY = 4, VISIBILITY_SECONDS = 30, WAIT_SECONDS = 10 } = process.env;
const { LEDGER, INSTANCE_ID } = process.env;
const STEP_MS = 100;

if (!QUEUE_URL || !STORE) throw new Error('Set QUEUE_URL, and STORE to a folder that all workers share.');

const drain = drainable();

function note(event, id, step) {
  const line = JSON.stringify({ event, id, step, instanceId: INSTANCE_ID, at: Date.now() });
  if (LEDGER) appendFileSync(LEDGER, `${line}\n`);
}

// CloudWatch's embedded metric format.
function countDuplicate(key) {
  const metric = { Namespace: 'AsgDrain', Dimensions: [[]], Metrics: [{ Name: 'DuplicateJobs', Unit: 'Count' }] };
  console.log(JSON.stringify({ _aws: { Timestamp: Date.now(), CloudWatchMetrics: [metric] }, DuplicateJobs: 1, key }));
}

async function handle(message, signal) {
  const { key, steps } = JSON.parse(message.Body);
  if (typeof key !== 'string' || !Number.isInteger(steps)) throw new Error('A job needs a key and a number of steps.');
  const record = new JobRecord(STORE, key);
  let step = record.progress?.step ?? 0;
  note('started', key, step);
  if (record.isDone) return countDuplicate(key);
  if (!record.begin()) countDuplicate(key);

  for (; step < steps; step++) {
    if (signal.aborted) {
      record.checkpoint({ step });
      note('checkpointed', key, step);
      throw signal.reason;
    }
    await sleep(STEP_MS);
    drain.noteProgress();
  }
  if (record.commit({ key, steps })) note('done', key, step);
}

drain.consume(
  {
    queueUrl: QUEUE_URL,
    concurrency: Number(CONCURRENCY),
    visibilitySeconds: Number(VISIBILITY_SECONDS),
    waitSeconds: Number(WAIT_SECONDS),
  },
  handle,
);
