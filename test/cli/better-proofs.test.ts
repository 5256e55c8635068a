import { betterProofs } from '../../cli/proofs/better';
import { shortStopCommand } from '../../cli/proofs/stop-command';
import { parseWorkloads } from '../../config';
import { supervisorOf } from '../../ssm-documents/linux/assemble';
import { traitsOf } from '../../ssm-documents/meanings';
import { inspectionOf } from './facts';

const WEB = 'tcp/80/outward/host';
const COUNT = { activeWork: { run: 'cat /run/jobs' } };

function appOf(keys: object, facts: object) {
  const [workload] = parseWorkloads({ workloads: { app: { service: 'app', ...keys } } });
  const silence = workload.connections && { silenceMs: workload.connections.silenceSeconds * 1000 };
  const settings = {
    name: 'app',
    traits: traitsOf(workload, supervisorOf(workload)),
    ports: workload.ports?.join(' ') ?? '',
    ...silence,
  };
  return inspectionOf({ ...settings, stopSignal: 'TERM', listeners: WEB, ...facts }).apps[0];
}

const adviceFor = (keys: object, facts: object, surroundings = {}) =>
  betterProofs(appOf(keys, facts), { hasLoadBalancer: true, quietSeconds: 0, copies: [], ...surroundings }).map(
    ({ message, remedy }) => `${message} ${remedy}`,
  );

const alone = { hasLoadBalancer: false };
const ephemeral = { listeners: `${WEB} udp/51820/ephemeral/host` };
const udp = { listeners: 'udp/53/outward/host', packetCounter: 'no' };
const control = { listeners: `${WEB} tcp/9901/local/host` };

test.each([
  [
    'an outward port that is not covered',
    { port: 80 },
    { listeners: `${WEB} tcp/443/outward/host` },
    {},
    'port: [80, 443]',
  ],
  ['a known worker with a listener', {}, { program: 'celery' }, {}, 'preset: queue-worker'],
  ['only a metrics port', {}, { listeners: 'tcp/9394/outward/host' }, alone, 'preset: queue-worker'],
  ['a pool that nothing sends to', {}, { pool: 'yes' }, alone, 'preset: queue-worker'],
  ['an unused control port', {}, control, {}, 'drainable: true'],
  ["a worker's unused control port", { preset: 'queue-worker' }, control, {}, 'drainable: true'],
  ['UDP that cannot be counted', {}, udp, {}, 'Add nftables'],
  ['a fixed UDP port in the ephemeral range', {}, ephemeral, { copies: [appOf({}, ephemeral)] }, 'port: [80, 51820]'],
  ['a shell as the main process', {}, { shell: 'yes' }, {}, 'with exec'],
  ['a worker with no handler', {}, { listeners: 'none', unhandled: 'yes' }, {}, 'cuts its job, and the drain fails'],
  ['a server with no handler', {}, { unhandled: 'yes' }, {}, 'cuts any background work'],
  [
    'a batch that is stopped at its first zero',
    { preset: 'batch', ...COUNT },
    {},
    {},
    'stopAdmission: { run: COMMAND }',
  ],
  ['silent keep-alives', {}, { silentConnections: 4 }, { quietSeconds: 30 }, 'up to 30s more'],
])('advises on %s', (_, keys, facts, surroundings, advice) => {
  expect(adviceFor(keys, facts, surroundings)).toEqual([expect.stringContaining(advice)]);
});

test.each([
  ['listeners that the drain finds itself', {}, { listeners: `${WEB} tcp/443/outward/host` }, {}],
  ['an admin port on loopback', { port: 80 }, { listeners: `${WEB} tcp/81/local/host` }, {}],
  [
    'a port that a container publishes under another number',
    { port: 8080 },
    { listeners: 'tcp/80/outward/inside' },
    {},
  ],
  ['a second port of an app with a count', { port: 81, ...COUNT }, {}, {}],
  ['a pool behind a load balancer', {}, { pool: 'yes' }, {}],
  ['the pool of a known server', {}, { pool: 'yes', program: 'gunicorn' }, alone],
  ['a worker that is drained as one', { preset: 'queue-worker' }, { program: 'celery' }, alone],
  ['a control port in use', { drainable: true }, control, {}],
  ["Envoy's admin port", {}, { ...control, program: 'envoy' }, {}],
  ['UDP that can be counted', {}, { listeners: udp.listeners }, {}],
  ['a UDP port that other instances lack', {}, ephemeral, { copies: [appOf({}, {})] }],
  ['an ephemeral UDP port that is listed', { port: [80, 51820] }, ephemeral, {}],
  ['a missing handler where a count comes first', COUNT, { unhandled: 'yes' }, {}],
  ['a missing handler for a signal that is not sent', { stop: { signal: 'QUIT' } }, { unhandled: 'yes' }, {}],
  ['a batch whose intake is stopped', { preset: 'batch', ...COUNT, stopAdmission: { signal: 'USR1' } }, {}, {}],
  ['keep-alives that the deregistration delay outlasts', {}, { silentConnections: 4 }, { quietSeconds: 300 }],
])('has no advice on %s', (_, keys, facts, surroundings) => {
  expect(adviceFor(keys, facts, surroundings)).toEqual([]);
});

test.each([
  ['--retry QUIT/5', {}, 'Write stop: { signal: QUIT }'],
  ['--retry=TERM/30', { preset: 'queue-worker' }, 'Write stopAdmission: { signal: TERM }'],
  ['stop -t 10', {}, 'Raise that limit in the unit to 10m'],
  ['/timeout 1h', {}, undefined],
  ['--retry QUIT/5', { stop: { signal: 'QUIT' } }, undefined],
])('an ExecStop with %s, under %j, gets the remedy %s', (stopCommandLimit, keys, remedy) => {
  expect(shortStopCommand(appOf(keys, { stopCommandLimit }), 600)?.remedy).toEqual(
    remedy && expect.stringContaining(remedy),
  );
});
