/** The real binary against an account and one ten times larger, on the real clock. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WORKLOAD_TAG } from '../../lambdas/core/names';
import { withVirtualClock } from '../../rehearsal/clock';
import { LocalCloud } from '../../rehearsal/cloud';
import { functions } from '../../rehearsal/functions';
import { ModelApp } from '../../rehearsal/model/app';
import { Fleet, releaseOf } from '../../rehearsal/model/fleet';
import { growth, usageOf, workloads } from './usage';
import { HTTP, LATENCIES, releasedAt, row, tags } from './world';

const SMALL = { groups: 50, workloads: 5, closed: 20, open: 20, pastActivities: 1000 };
const LARGE = { groups: 500, workloads: 50, closed: 200, open: 200, pastActivities: 10_000 };
const INSTANCES_EACH = 20;
const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;

/** Each group has a target group of its own, and the groups of one workload are not listed together. */
function addGroups({ cloud, fleet }, size) {
  return Array.from({ length: size.groups - 1 }, (_, index) => {
    const name = `g${index}`;
    const targetGroups = [cloud.addTargetGroup({ name })];
    const group = cloud.addGroup({ name, tags: { [WORKLOAD_TAG]: `w${index % size.workloads}` }, targetGroups });
    return Array.from({ length: INSTANCES_EACH }, () => fleet.add({ group }))[0];
  });
}

function addPastLaunches({ lifecycle: { activities } }, instances, count) {
  for (let index = 0; index < count; index++) {
    const instance = instances[index % instances.length];
    const activity = activities.start('Launch', instance, instance.group, {}, () => 'a scale-out');
    const startedAt = Date.now() - WEEK * (1 - index / count) - MINUTE;
    Object.assign(activity, { startedAt, endedAt: startedAt + MINUTE }).status.set('Successful');
  }
}

async function populate(cloud, size, folder) {
  const fleet = new Fleet(cloud);
  const group = cloud.addGroup({ name: 'api', tags });
  addPastLaunches(cloud, addGroups({ cloud, fleet }, size), size.pastActivities);
  const api = { ...HTTP, defaultResult: 'retain' as const };
  await fleet.deploy(releaseOf({ workloads: { api, ...workloads(size.workloads) } }));
  const add = (count, newApp = () => new ModelApp()) =>
    Array.from({ length: count }, () => fleet.add({ group }, newApp()));
  const [retained] = add(1, () => new ModelApp('crashes').workFor(10_000));
  const [serving] = add(INSTANCES_EACH);
  const busy = add(size.open, () => new ModelApp().workFor(60 * MINUTE));
  const drained = add(size.closed);
  for (const instance of [...drained, ...busy, retained]) cloud.scaleIn(instance);
  for (const instance of [...drained, retained]) await releasedAt(cloud, instance);
  await cloud.delay(5000);
  const changes = [
    ['extend', busy[0].id, '10m'],
    ['finish', busy[0].id],
    ['attach', 'api', 'api'],
    ['detach', 'api'],
    ['drain', serving.id, '--decrement'],
    ['replay', busy[0].id],
    ['release', retained.id],
    ['pause', 'api'],
    ['resume', 'api'],
  ];
  return {
    status: ['status'],
    show: ['show', drained[0].id],
    'show --report': ['show', drained[0].id, '--report', join(folder, 'report.html')],
    diagnose: ['diagnose', busy[0].id],
    doctor: ['doctor'],
    init: ['init', 'api'],
    ...Object.fromEntries(changes.map((change) => [`${change[0]} --dry-run`, [...change, '--dry-run']])),
  };
}

/** A `doctor` that could not make its checks would need few calls. */
function assertExamined({ groups, notChecked }, size) {
  const failed = notChecked.find(({ couldNotRun }) => couldNotRun);
  const inspected = groups.filter(({ passed }) => passed.includes('units')).length;
  if (failed || inspected !== size.groups)
    throw new Error(`doctor inspected ${inspected} of ${size.groups} groups. ${failed?.message ?? ''}`);
}

async function usageIn(size) {
  const cloud = new LocalCloud({ functions, latencies: { deliveryMs: LATENCIES.deliveryMs } });
  const folder = mkdtempSync(join(tmpdir(), 'asg-drain-bench-'));
  try {
    const lines = await withVirtualClock(() => populate(cloud, size, folder), { start: Date.now() - 2 * MINUTE });
    const env = { ...process.env, AWS_ENDPOINT_URL: await cloud.listen() };
    const usages = new Map();
    for (const [name, args] of Object.entries(lines)) {
      const [startedAt, before] = [process.uptime(), cloud.calls.length];
      const { stdout, ...usage } = await usageOf('cli/main.js', [...args, '--json'], env);
      if (name === 'doctor') assertExamined(JSON.parse(stdout), size);
      const made = cloud.calls.slice(before).filter(({ caller }) => caller === 'user');
      const actions = {};
      for (const { action } of made) actions[action] = (actions[action] ?? 0) + 1;
      usages.set(name, { ...usage, calls: made.length, actions, elapsed: process.uptime() - startedAt });
    }
    return usages;
  } finally {
    cloud.close();
    rmSync(folder, { recursive: true });
  }
}

export async function* commands() {
  const small = await usageIn(SMALL);
  const doctor = (usages, size, target) => ({
    ...row(`asg-drain doctor, ${size.groups} groups of ${INSTANCES_EACH}`, 'calls', usages.get('doctor').calls, target),
    items: usages.get('doctor').actions,
  });
  yield doctor(small, SMALL, null);
  const large = await usageIn(LARGE);
  yield doctor(large, LARGE, 1500);
  for (const [name, usage] of large) yield growth(`asg-drain ${name}`, small.get(name), usage);
}
