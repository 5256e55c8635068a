// An HTTP service with drain endpoints. GET /work?id=ID&requestMs=N&jobMs=N answers after requestMs, and with
// jobMs leaves a job running behind the response. Each finished job is a line in the file that LEDGER names.
const { appendFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

let admitting = true;
let active = 0;

async function counted(work) {
  active++;
  try {
    await work();
  } finally {
    active--;
  }
}

async function job(id, ms) {
  await sleep(ms);
  appendFileSync(
    process.env.LEDGER,
    `${JSON.stringify({ id, instanceId: process.env.INSTANCE_ID, at: Date.now() })}\n`,
  );
}

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  if (pathname === '/internal/active-requests') return response.end(String(active));
  if (pathname === '/internal/drain' && request.method === 'POST') {
    admitting = false;
    return response.end();
  }
  if (!admitting) return response.writeHead(503, { 'Retry-After': '1' }).end();
  counted(async () => {
    await sleep(Number(searchParams.get('requestMs')));
    if (searchParams.has('jobMs')) counted(() => job(searchParams.get('id'), Number(searchParams.get('jobMs'))));
    await new Promise((sent) => response.end('done\n', sent));
  });
}).listen(Number(process.env.PORT ?? 8080), process.env.HOST);

// On SIGTERM it finishes what it has, for as long as it is allowed to.
process.on('SIGTERM', () => {
  admitting = false;
  server.close();
});
