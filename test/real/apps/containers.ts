/** A network namespace behind NAT stands in for a container's. The server is on port 80 there, published as 8080. */
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from './host';
import type { Row } from './row';
import { node, PROGRAMS, python } from './units';

const [OUTSIDE, INSIDE] = ['192.0.2.1', '192.0.2.2'];
const SERVER = `nsenter --net=/run/netns/web ${node('container-server.js', '80')}`;

const createNetwork = (host: Host) =>
  host.sh(
    `set -e
     ip netns add web
     ip link add outside type veth peer name eth0 netns web
     ip address add ${OUTSIDE}/24 dev outside
     ip link set outside up
     ip -n web address add ${INSIDE}/24 dev eth0
     ip -n web link set eth0 up
     ip -n web link set lo up
     nft add table ip published
     nft add chain ip published output '{ type nat hook output priority -100; }'
     nft add rule ip published output ip daddr ${OUTSIDE} tcp dport 8080 dnat to ${INSIDE}:80`,
  );

async function request(host: Host) {
  await host.untilListening(8080);
  await host.untilAnswers(`http://${OUTSIDE}:8080/`);
  await host.startClient(node('http-client.js', `http://${OUTSIDE}:8080/?seconds=6`));
}

/** As with rootful Podman, the unit's main process holds the published port, and its child is the container. */
async function startLikePodman(host: Host) {
  await createNetwork(host);
  await host.startApp('web', { ExecStart: node('port-holder.js', `8080 ${SERVER}`), KillMode: 'mixed' });
  await request(host);
}

/** As with Docker, the published port is held by a process that is no part of the container. */
async function startLikeDocker(host: Host) {
  await createNetwork(host);
  symlinkSync(join(PROGRAMS, 'docker.sh'), join(host.systemd.bin, 'docker'));
  await host.systemd.startUnit('docker-proxy', { ExecStart: node('port-holder.js', '8080') });
  await host.startApp('container-web', { ExecStart: `/usr/bin/env ${SERVER}` });
  await request(host);
}

/** As with `init: true`, tini is the first process, and whatever outlives it is killed. */
async function runUnderInit(host: Host, command: string) {
  symlinkSync(join(PROGRAMS, 'docker.sh'), join(host.systemd.bin, 'docker'));
  await host.startApp('container-worker', { ExecStart: `"${host.tools.tini}" -s -- ${command}`, KillMode: 'mixed' });
}

const startUnderInit = (command: string) => async (host: Host) => {
  await runUnderInit(host, command);
  await host.untilBegan(1);
};

async function startIdleJvm(host: Host) {
  await runUnderInit(host, `"${host.tools.java}" "${join(PROGRAMS, 'Idle.java')}"`);
  await host.untilWorks('test -e /run/worker.ready');
}

const WORKER = python('worker.py', '--count-file /run/worker.jobs');

const underInit = {
  config: { container: 'worker' },
  work: 'a 5 s job',
  plainStop: 'cut',
  tools: ['tini'],
} satisfies Partial<Row>;

const published = { work: 'a 6 s request through NAT', plainStop: 'cut', drain: 'drained' } satisfies Partial<Row>;

export const containerRows: Row[] = [
  { ...published, name: 'A Podman-style unit', config: { service: 'web' }, start: startLikePodman },
  {
    ...published,
    name: 'A Podman-style unit, by its published port',
    config: { service: 'web', port: 8080 },
    start: startLikePodman,
  },
  { ...published, name: 'A Docker-style container', config: { container: 'web' }, start: startLikeDocker },
  {
    ...published,
    name: 'A Docker-style container, by its published port',
    config: { container: 'web', port: 8080 },
    start: startLikeDocker,
  },
  {
    ...underInit,
    name: 'A worker under tini',
    plainStop: 'whole',
    drain: 'drained',
    start: startUnderInit(`${WORKER} --finish-on TERM`),
  },
  {
    ...underInit,
    name: 'A worker under tini, behind a shell',
    drain: 'drained',
    start: startUnderInit(`/bin/sh -c '${WORKER} --finish-on TERM; exit'`),
  },
  {
    ...underInit,
    name: 'A Python worker under tini, with no signal handler',
    drain: 'failed',
    start: startUnderInit(WORKER),
  },
  {
    ...underInit,
    name: 'A Node worker under tini, with no signal handler',
    config: { preset: 'queue-worker', container: 'worker' },
    drain: 'failed',
    start: startUnderInit(node('one-job.js', '5')),
  },
  {
    name: 'An idle JVM under tini',
    config: { container: 'worker' },
    plainStop: 'whole',
    drain: 'drained',
    tools: ['tini', 'java'],
    start: startIdleJvm,
  },
];
