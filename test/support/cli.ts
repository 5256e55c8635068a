import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const BINARY = join(__dirname, '../../dist/cli/main.js');
const folders = [];
const children = [];
afterAll(() => {
  // A test that timed out would leave its command running, and Jest's worker could not exit.
  children.forEach((child) => child.kill('SIGKILL'));
  folders.forEach((folder) => rmSync(folder, { recursive: true, force: true }));
});

export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'asg-drain-test-'));
  folders.push(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text as string);
  return folder;
}

/** Starts the real binary. */
export function start(args, { cwd = undefined, env = {} } = {}) {
  const child = spawn(process.execPath, [BINARY, ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  children.push(child);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
      child.emit('output');
    });
  }
  const ended = once(child, 'close').then(([code]) => ({
    code,
    ...output,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  async function says(pattern) {
    while (!pattern.test(output.stderr)) {
      if (await Promise.race([once(child, 'output').then(() => false), ended]))
        throw new Error(`It ended:\n${output.stderr}`);
    }
    return pattern.exec(output.stderr);
  }
  return { child, ended, says };
}

export const run = (args, options = {}) => start(args, options).ended;
