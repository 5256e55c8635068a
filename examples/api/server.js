// GET /work?id=ID&requestMs=N&jobMs=N answers after requestMs, and with jobMs leaves a job running behind the
// response. For a rehearsal, each job's start and end are lines in the file that LEDGER names.
const { appendFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { drainable } = require('asg-drain/drainable');

const { PORT = 8080, HOST, LEDGER, INSTANCE_ID } = process.env;
const drain = drainable();

function note(event, id) {
  const line = JSON.stringify({ event, id, instanceId: INSTANCE_ID, at: Date.now() });
  if (LEDGER) appendFileSync(LEDGER, `${line}\n`);
}

async function job(id, ms, signal) {
  note('started', id);
  await sleep(ms, undefined, { signal });
  note('done', id);
}

const server = createServer(async (request, response) => {
  const query = new URLSearchParams(request.url.split('?')[1]);
  await sleep(Number(query.get('requestMs')));
  if (query.has('jobMs')) {
    drain
      .job((signal) => job(query.get('id'), Number(query.get('jobMs')), signal))
      .catch((error) => console.error(`A job did not finish: ${error.message}`));
  }
  response.end('done\n');
});

drain.serve(server).listen(Number(PORT), HOST);
