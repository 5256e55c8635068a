import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const RUN_TIMEOUT_MS = 150_000;
const LISTEN_TIMEOUT_MS = 90_000;

/** Runs a program to its end. */
export async function run(program: string, args: string[], options: SpawnOptions = {}) {
  const child = spawn(program, args, { env: process.env, timeout: RUN_TIMEOUT_MS, ...options, stdio: 'pipe' });
  child.stdin.end();
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

/** The output of a program that must succeed. */
export async function outputOf(program: string, args: string[], options: SpawnOptions = {}) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

export async function untilListening(port: number) {
  for (const giveUpAt = Date.now() + LISTEN_TIMEOUT_MS; ; await sleep(50)) {
    const socket = connect(port, '127.0.0.1');
    try {
      return await once(socket, 'connect');
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
    } finally {
      socket.destroy();
    }
  }
}
