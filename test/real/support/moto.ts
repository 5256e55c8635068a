import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { freePort } from '../../../rehearsal/host';
import { environmentFor } from './aws';
import { untilListening } from './programs';

export async function startMoto(python: string) {
  const port = await freePort();
  // moto takes the first part of a numeric host for the name of a bucket.
  const endpoint = `http://localhost:${port}`;
  const server = spawn(python, [join(__dirname, 'moto_server.py'), String(port), process.execPath], {
    env: environmentFor(endpoint),
  });
  let log = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
  const ended = once(server, 'exit');
  await Promise.race([untilListening(port), ended.then(() => Promise.reject(new Error(`moto ended:\n${log}`)))]);
  return {
    endpoint,
    /** What moto and the functions that it ran have written. */
    log: () => log,
    async stop() {
      server.kill();
      await ended;
    },
  };
}
