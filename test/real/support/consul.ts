/** A Consul agent in development mode on loopback, which denies whatever has no token. */
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../../rehearsal/host';
import type { Systemd } from './systemd';

export async function startConsul(systemd: Systemd, consul: string) {
  const rootToken = randomUUID();
  const [http, server, serf_lan] = [await freePort(), await freePort(), await freePort()];
  const config = join(systemd.folder, 'consul.json');
  writeFileSync(
    config,
    JSON.stringify({
      node_name: 'leaver',
      bind_addr: '127.0.0.1',
      client_addr: '127.0.0.1',
      ports: { http, server, serf_lan, serf_wan: -1, dns: -1, grpc: -1 },
      disable_update_check: true,
      // In development mode the agent is a server, which would linger as no client does.
      performance: { leave_drain_time: '1ms' },
      acl: { enabled: true, default_policy: 'deny', tokens: { master: rootToken, agent: rootToken } },
    }),
  );
  await systemd.startUnit('consul', { ExecStart: `"${consul}" agent -dev -config-file ${config}` });
  await systemd.untilLogged('consul', 'Synced node info');

  const url = `http://127.0.0.1:${http}`;
  async function call(method: string, path: string, body?: object) {
    const headers = { 'X-Consul-Token': rootToken };
    const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Consul answered ${path} with ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }

  return {
    url,
    port: http,
    register: (Name: string, Port: number) => call('PUT', 'agent/service/register', { Name, Port }),
    isPassing: async (service: string) => (await call('GET', `health/service/${service}?passing`)).length > 0,

    /** A token that may do only what these rules allow. */
    async tokenFor(Rules: string): Promise<string> {
      const { ID } = await call('PUT', 'acl/policy', { Name: 'drain', Rules });
      return (await call('PUT', 'acl/token', { Policies: [{ ID }] })).SecretID;
    },
  };
}
