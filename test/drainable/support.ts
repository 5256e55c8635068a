import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { drainable } from '../../drainable';
import { freePort } from '../../rehearsal/host';

export const ROOT = join(__dirname, '../..');

const cleanUps = [];
export const atEnd = (cleanUp) => void cleanUps.push(cleanUp);
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});
process.setMaxListeners(0);

export async function eventually(check) {
  for (const giveUpAt = Date.now() + 40_000; Date.now() < giveUpAt; await sleep(20)) if (await check()) return;
  throw new Error(`It never came true: ${check}`);
}

export function gate() {
  let open;
  const opened = new Promise<any>((resolve) => (open = resolve));
  return { open, opened };
}

export async function send(port, path, options = {}) {
  const [response] = await once(
    httpRequest({ host: '127.0.0.1', port, path, agent: false, ...options }).end(),
    'response',
  );
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

function controlOf(port) {
  const post = async (path, seconds?) => {
    const headers = seconds === undefined ? {} : { 'X-Drain-Seconds-Left': seconds };
    const { status, body } = await send(port, path, { method: 'POST', headers });
    return { code: status, ...JSON.parse(body) };
  };
  return { port, post, status: async () => JSON.parse((await send(port, '/status')).body) };
}

export async function inProcess(options = {}) {
  const events = [];
  const drain = drainable({ controlPort: 0, log: (event) => events.push(event), ...options });
  return { drain, events, control: controlOf(await drain.listening) };
}

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** A real process on the built package. It resolves once the control port answers. */
export async function launch(args, env = {}) {
  const control = controlOf(await freePort());
  const child = spawn(process.execPath, args, {
    cwd: ROOT,
    env: { ...process.env, ASG_DRAIN_CONTROL_PORT: String(control.port), ...env },
  });
  atEnd(() => child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
  const exited = once(child, 'close').then(([code]) => code);
  await eventually(() => {
    if (child.exitCode !== null) throw new Error(output.stderr);
    return control.status().catch(() => false);
  });
  return { child, control, output, exited };
}
