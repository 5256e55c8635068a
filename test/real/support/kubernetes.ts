/** A kube-apiserver and its etcd on loopback, which signs callers in as EKS does. No kubelet or controller runs. */
import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { requestOverTls } from '../../../lambdas/clusters/transport';
import { freePort } from '../../../rehearsal/host';
import { until } from '../../instance/harness';
import { folderWith } from '../../support/cli';
import { REGION } from './aws';
import { untilListening } from './programs';

export const CLUSTER = 'shop';
/** Temporary, as a function's are, and with the characters that a URL must escape. */
export const CREDENTIALS = { accessKeyId: 'test', secretAccessKey: 'test', sessionToken: 'te+st/token==' };
const ROLE = 'drain-role';

const CONTENT_TYPES = { PATCH: 'application/merge-patch+json' };

export class Kubernetes {
  endpoint: string;
  ca: string;
  private folder: string;
  private readonly adminToken = randomUUID();
  private readonly children: ChildProcess[] = [];

  /** `group` is the one that the role's access entry names. */
  async start(tools: Record<'etcd' | 'kubeApiserver' | 'python', string>, group: string) {
    const [client, peer, webhook, port] = await Promise.all(Array.from({ length: 4 }, freePort));
    const http = (port: number) => `http://127.0.0.1:${port}`;
    this.endpoint = `https://127.0.0.1:${port}`;
    this.folder = folderWith({
      'tokens.csv': `${this.adminToken},admin,admin,system:masters\n`,
      'sa.key': generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }),
      'webhook.json': JSON.stringify({
        clusters: [{ name: 'eks', cluster: { server: http(webhook) } }],
        contexts: [{ name: 'eks', context: { cluster: 'eks' } }],
        'current-context': 'eks',
      }),
      'audit.json': JSON.stringify({
        apiVersion: 'audit.k8s.io/v1',
        kind: 'Policy',
        rules: [{ level: 'Metadata', users: [ROLE], omitStages: ['RequestReceived'] }],
      }),
    });
    const user = { username: ROLE, groups: [group] };
    const setup = { port: webhook, cluster: CLUSTER, region: REGION, credentials: CREDENTIALS, user };
    this.launch('webhook', tools.python, [join(__dirname, 'eks-authenticator.py'), JSON.stringify(setup)]);
    this.launch('etcd', tools.etcd, [
      `--listen-client-urls=${http(client)}`,
      `--advertise-client-urls=${http(client)}`,
      `--listen-peer-urls=${http(peer)}`,
      `--initial-advertise-peer-urls=${http(peer)}`,
      `--initial-cluster=default=${http(peer)}`,
    ]);
    await Promise.all([untilListening(webhook), untilListening(client)]);
    this.launch('apiserver', tools.kubeApiserver, [
      `--etcd-servers=${http(client)}`,
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--cert-dir=.',
      '--token-auth-file=tokens.csv',
      '--authentication-token-webhook-config-file=webhook.json',
      '--authorization-mode=RBAC',
      '--audit-policy-file=audit.json',
      '--audit-log-path=audit.log',
      '--service-account-key-file=sa.key',
      '--service-account-signing-key-file=sa.key',
      '--service-account-issuer=https://127.0.0.1',
      '--service-cluster-ip-range=10.0.0.0/24',
      '--disable-admission-plugins=ServiceAccount',
    ]);
    await untilListening(port);
    this.ca = this.read('apiserver.crt');
    await until(async () => (await this.request('GET', '/readyz')).status === 200);
  }

  async stop() {
    await Promise.all(this.children.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  }

  /** As the administrator, unless `headers` say otherwise. */
  async request(method: string, path: string, body?: object, headers = {}) {
    const response = await requestOverTls({
      url: this.endpoint + path,
      ca: this.ca,
      method,
      headers: {
        authorization: `Bearer ${this.adminToken}`,
        'content-type': CONTENT_TYPES[method] ?? 'application/json',
        ...headers,
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    });
    return { status: response.status, text: await text(response.body) };
  }

  /** The answer to a request that must succeed. */
  async call(...request: Parameters<Kubernetes['request']>) {
    const { status, text } = await this.request(...request);
    if (status >= 300) throw new Error(`${request[0]} ${request[1]} was answered with ${status}: ${text}`);
    return JSON.parse(text);
  }

  /** Server-side apply, in which an unknown field is an error. */
  async apply(object, { dryRun = false } = {}) {
    const { apiVersion, kind, metadata } = object;
    const root = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
    const { name, namespaced } = (await this.call('GET', root)).resources.find((each) => each.kind === kind);
    const path = `${root}${namespaced ? `/namespaces/${metadata.namespace ?? 'default'}` : ''}/${name}/${metadata.name}`;
    const query = `fieldManager=test&fieldValidation=Strict${dryRun ? '&dryRun=All' : ''}`;
    return this.call('PATCH', `${path}?${query}`, object, { 'content-type': 'application/apply-patch+yaml' });
  }

  /** What the server has answered the role so far, from its audit log. */
  get audit(): { call: string; name?: string; status: number }[] {
    const lines = this.read('audit.log').split('\n').slice(0, -1);
    return lines
      .map((line) => JSON.parse(line))
      .filter(({ verb, stage }) => verb !== 'watch' || stage === 'ResponseStarted')
      .map(({ verb, objectRef: { resource, subresource, name }, responseStatus }) => ({
        call: `${verb} ${resource}${subresource ? `/${subresource}` : ''}`,
        name,
        status: responseStatus.code,
      }));
  }

  private read(file: string) {
    return readFileSync(join(this.folder, file), 'utf8');
  }

  private launch(name: string, program: string, args: string[]) {
    const log = openSync(join(this.folder, `${name}.log`), 'w');
    // Before 3.5, etcd must be told that arm64 is meant.
    const env = { PATH: process.env.PATH, ETCD_UNSUPPORTED_ARCH: process.arch };
    const child = spawn(program, args, { cwd: this.folder, env, stdio: ['ignore', log, log] });
    child.on(
      'exit',
      (code) => code && process.stderr.write(`${name} failed:\n${this.read(`${name}.log`).slice(-2000)}`),
    );
    this.children.push(child);
  }
}
