import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import getPort from 'get-port';
import type { Host } from './host';
import type { Unit } from './unit';

/** Below the ports that Linux and macOS give to outgoing connections, which could take one before its app listens. */
const APP_PORTS = { from: 22_000, count: 10_000 };
const CLAIM_MS = 120_000;
/** An app that has bound a UDP port may be about to listen on the TCP port of the same number. */
const UDP_ALONE_MS = 1000;

/** A port for an app to listen on. Other rehearsals and tests on this computer will not choose it meanwhile. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = APP_PORTS.from + randomInt(APP_PORTS.count);
    if ((await claim(port)) && (await getPort({ host: '127.0.0.1', port })) === port) return port;
  }
}

/** Whoever holds the UDP port `count` below a port has claimed it. */
async function claim(port: number): Promise<boolean> {
  const socket = createSocket('udp4').unref();
  setTimeout(() => socket.close(), CLAIM_MS).unref();
  socket.bind(port - APP_PORTS.count, '127.0.0.1');
  return once(socket, 'listening').then(
    () => true,
    () => false,
  );
}

/** Resolves with the loopback address on which `port` accepts connections or UDP packets. Fails as soon as a unit dies. */
export async function waitUntilListening(host: Host, port: number, timeoutSeconds = 60): Promise<string> {
  const giveUpAt = Date.now() + timeoutSeconds * 1000;
  let udpLookAt = Date.now() + UDP_ALONE_MS;
  let udpAddress: string | undefined;
  while (Date.now() < giveUpAt) {
    for (const address of ['127.0.0.1', '::1']) if (await accepts(address, port)) return address;
    if (Date.now() >= udpLookAt) {
      if (udpAddress) return udpAddress;
      udpAddress = udpAddressOf(port);
      udpLookAt = Date.now() + UDP_ALONE_MS;
    }
    await sleep(25);
    const dead = host.units.find((unit) => unit.exitDescription);
    if (dead) {
      throw new Error(
        `${dead.options.name} ${dead.exitDescription} before it listened on port ${port}.${stderrSentence(dead)}`,
      );
    }
  }
  throw new Error(
    `Nothing listened on port ${port} within ${timeoutSeconds} s. Does the app take its port from PORT?` +
      host.units.map(stderrSentence).join(''),
  );
}

/** Reads the kernel's tables, since a probe would be a packet that the app has to make sense of. */
function udpAddressOf(port: number): string | undefined {
  const socket = new RegExp(`^ *\\d+: (\\w+):${port.toString(16).padStart(4, '0')} `, 'im');
  const tables = ['/proc/net/udp', '/proc/net/udp6'].filter((file) => existsSync(file));
  const address = socket.exec(tables.map((file) => readFileSync(file, 'utf8')).join(''))?.[1];
  return address && (/^0{24}01000000$/.test(address) ? '::1' : '127.0.0.1');
}

export function stderrSentence({ stderrTail }: Unit): string {
  const text = stripVTControlCharacters(stderrTail).trim();
  return text && ` It wrote:\n${text}`;
}

function accepts(address: string, port: number): Promise<boolean> {
  const socket = connect(port, address);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
