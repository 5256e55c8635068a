/** Two servers behind haproxy, and clients for them. Nothing retries, so every lost request shows. */
import { writeFileSync } from 'node:fs';
import { Agent, get } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort } from '../../../rehearsal/host';
import { untilListening } from './programs';
import type { Systemd } from './systemd';

export async function startHaproxy(systemd: Systemd, haproxy: string, servers: Record<string, number>) {
  const port = await freePort();
  const [config, socket] = ['haproxy.cfg', 'haproxy.sock'].map((name) => join(systemd.folder, name));
  const lines = Object.entries(servers).map(([name, to]) => `server ${name} 127.0.0.1:${to} pool-purge-delay 10m`);
  writeFileSync(
    config,
    `global
       maxconn 500
       stats socket ${socket} level admin
     listen web
       bind 127.0.0.1:${port}
       mode http
       balance roundrobin
       retries 0
       http-reuse always
       timeout connect 10s
       timeout client 2m
       timeout server 2m
       ${lines.join('\n')}\n`,
  );
  await systemd.startUnit('haproxy', { ExecStart: `"${haproxy}" -db -f ${config}` });
  await untilListening(port);
  return {
    port,
    /** No new request goes to the server. Those under way are left alone. */
    deregister: (name: string) => text(connect(socket).end(`set server web/${name} state drain\n`)),
  };
}

/** A client that keeps its connections open. `request` resolves with a 200's body, and notes any other end. */
export function client(port: number) {
  const agent = new Agent({ keepAlive: true });
  const failures: string[] = [];
  const request = (path: string) =>
    new Promise<string>((resolve, reject) =>
      get({ host: '127.0.0.1', port, path, agent }, (response) =>
        text(response).then(
          (body) => (response.statusCode === 200 ? resolve(body) : reject(new Error(`${response.statusCode}`))),
          reject,
        ),
      ).on('error', reject),
    ).catch((error) => void failures.push(`${path}: ${error.message}`));
  return { request, failures, idleConnections: () => Object.values(agent.freeSockets).flat().length };
}
