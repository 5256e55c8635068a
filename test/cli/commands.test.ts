import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, run, start } from '../support/cli';
import { api, HOUR, MINUTE, SECOND, sleep } from '../support/scenario';
import { served } from './served';

const HOSTILE = "it's $(x) \u001b[2J";
const workloads = { api: { ...api, deadline: '2m', defaultResult: 'retain' } };
let scene, cli, cloud;

beforeAll(async () => {
  scene = await served({ workloads, agoMs: 6 * MINUTE }, async ({ cloud, group, add, decided }) => {
    const began = Date.now();
    const [quick, slow] = [add({ workMs: 10 * SECOND }), add({ workMs: 30 * SECOND })];
    const [retained, held, busy] = [HOUR, HOUR, HOUR].map((workMs) => add({ workMs }));
    const idle = add();
    for (const instance of [quick, slow, retained]) cloud.scaleIn(instance);
    await decided(retained);
    group.onAbandon = 'terminate';
    cloud.faults = { call: ({ action }) => (action === 'UpdateAutoScalingGroup' ? { error: 'denied' } : undefined) };
    cloud.scaleIn(held);
    await sleep(began + 290 * SECOND - Date.now());
    cloud.scaleIn(busy);
    await sleep(69 * SECOND);
    cloud.faults = {};
    cloud.addGroup({ name: HOSTILE });
    return { quick, slow, retained, held, busy, idle };
  });
  ({ cli, cloud } = scene);
});
afterAll(() => cloud.close());

test('status lists what is under way, held and retained, and sums up the rest without a scan', async () => {
  const before = cloud.calls.length;
  const { json, code } = await cli('status', '--json');
  expect(code).toBe(0);
  expect(json).toMatchObject({
    accountId: '123456789012',
    draining: [{ instanceId: scene.busy.id, activeWork: 1 }],
    held: [{ instanceId: scene.held.id, outcome: 'deadline' }],
    retained: [{ instanceId: scene.retained.id }],
    withoutDrain: [],
    drains: { count: 3, outcomes: { drained: 2, deadline: 1 } },
    launches: { count: 0, meanMs: null },
  });
  const durations = json.drains.latest.map(({ durationMs }) => durationMs);
  expect(json.drains.p95Ms).toBe(Math.max(...durations));
  expect(json.drains.meanMs).toBe(Math.round((durations[0] + durations[1] + durations[2]) / 3));
  expect(cloud.calls.slice(before).map(({ action }) => action)).not.toContain('Scan');
});

test('status --watch draws until it is interrupted', async () => {
  const { child, ended } = start(['status', '--watch'], { env: scene.env });
  child.once('output', () => child.kill('SIGINT'));
  const { code, stdout } = await ended;
  expect(code).toBe(130);
  expect(stdout).toMatch(new RegExp(`${scene.busy.id} +api +\\w+ +1, \\w+ ago`));
});

test('show gives the timeline, the plot, the age of the count and the links', async () => {
  const { stdout } = await cli('show', scene.busy.id);
  expect(stdout).toMatch(/DeregisterTargets +ok[^]*WaitForIdle +waiting[^]*1 │█+\n[^]*Last count: 1, \w+ ago/);
  expect(stdout).toContain('https://console.aws.amazon.com/states/home?region=us-east-1#/v2/executions/details/arn:');
  expect(stdout).toContain(`log-events$3FfilterPattern$3D$2522${scene.busy.id}-1$2522`);
});

test('status says what a drain waits for', async () => {
  const [{ steps }] = await scene.records(scene.busy);
  const { detail } = steps.find(({ status }) => status === 'waiting');
  const [text, { json }] = await Promise.all([cli('status'), cli('status', '--json')]);
  expect(json.draining).toMatchObject([{ waitingFor: expect.stringContaining('Active work is still 1') }]);
  expect(text.stdout).toContain(`${scene.busy.id}  ${detail}`);
});

test('show gives the proof that a clean drain rests on', async () => {
  const [text, { json }] = await Promise.all([cli('show', scene.quick.id), cli('show', scene.quick.id, '--json')]);
  expect(json.record.proofs).toEqual(['count']);
  expect(text.stdout).toMatch(/proof +count \(the app's own count was 0\)/);
});

test('show --report writes the page of a drain from its record', async () => {
  const file = join(folderWith(), 'drain.html');
  const { code, json } = await cli('show', scene.retained.id, '--report', file, '--json');
  const page = readFileSync(file, 'utf8');
  expect([code, page]).toEqual([0, expect.stringContaining('WaitForIdle: expired after')]);
  expect(page.match(/<circle/g)).toHaveLength(json.record.samples.length);
  expect(page).not.toMatch(/rehearsal|local model|Failed requests|NaN|undefined/);
});

test('diagnose exits 1 with cause and next command, and 0 for a sound drain', async () => {
  const [bad, good] = await Promise.all([
    cli('diagnose', scene.retained.id, '--json'),
    cli('diagnose', scene.quick.id),
  ]);
  expect(bad.code).toBe(1);
  expect(bad.json.findings).toMatchObject([
    { check: 'app-blocked' },
    { check: 'retained-or-held', next: `asg-drain release ${scene.retained.id}` },
  ]);
  expect(good).toMatchObject({ code: 0, stdout: expect.stringMatching(/ended as drained[^]*Nothing is wrong\.\n$/) });
});

test('replay takes a drain over and keeps its deadline', async () => {
  const [before] = await scene.records(scene.busy);
  const { json } = await cli('replay', scene.busy.id, '--yes', '--json');
  await cloud.until(() => cloud.executions.find(({ name }) => name === json.execution).history.length > 1);
  expect(await scene.records(scene.busy)).toMatchObject([
    { fence: 2, deadlineAt: before.deadlineAt, owner: expect.stringContaining(json.execution) },
  ]);
});

test('release lets a held instance go, and its record keeps the outcome', async () => {
  const { json } = await cli('release', scene.held.id, '--yes', '--json');
  expect(json.was).toBe('held');
  await cloud.until(() => cloud.executions.find(({ name }) => name.includes('-release-')).status !== 'RUNNING');
  expect(scene.actions(scene.held)).toMatchObject([{ result: 'CONTINUE' }]);
  expect(await scene.records(scene.held)).toMatchObject([
    { status: 'closed', outcome: 'deadline', result: 'CONTINUE', fate: 'released' },
  ]);
});

test('release ends a retained instance through its group', async () => {
  scene.retained.app.busyUntil = 0;
  expect((await cli('release', scene.retained.id, '--yes')).code).toBe(0);
  expect((await scene.decided(scene.retained, 2)).record).toMatchObject({ fate: 'released', result: 'CONTINUE' });
});

test('drain must be told whether the group shrinks', async () => {
  const desired = scene.group.desiredCapacity;
  expect(await cli('drain', scene.idle.id, '--yes')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--no-decrement'),
  });
  expect((await cli('drain', scene.idle.id, '--yes', '--decrement')).code).toBe(0);
  expect((await scene.decided(scene.idle)).record.outcome).toBe('drained');
  expect(scene.group.desiredCapacity).toBe(desired - 1);
});

test('attach and detach set the tag, and a hostile name stays text', async () => {
  const { tags } = cloud.autoScaling.find(HOSTILE);
  const { stdout, stderr } = await cli('attach', HOSTILE, '--yes');
  expect(tags).toEqual({ 'asg-drain:workload': 'api' });
  expect(stdout + stderr).not.toContain('\u001b');
  expect(stdout).toContain(String.raw`--group 'it'\''s $(x) \u{1b}[2J'`);
  await cli('detach', HOSTILE, '--yes');
  expect(tags).toEqual({});
});

test('pause and resume change only Terminate, and only when told to', async () => {
  const { suspended } = scene.group;
  const [dry, unasked] = await Promise.all([cli('pause', 'api', '--dry-run'), cli('pause', 'api')]);
  expect(dry).toMatchObject({ code: 0, stderr: expect.stringContaining('Account 123456789012, Region us-east-1') });
  expect([unasked.code, suspended.size]).toEqual([2, 0]);
  expect((await cli('pause', 'api', '--yes')).stdout).toMatch(/Terraform.*ignore_changes lists suspended_processes/);
  expect([...suspended]).toEqual(['Terminate']);
  suspended.add('Launch');
  await cli('resume', 'api', '--yes');
  expect([...suspended]).toEqual(['Launch']);
});

test('missing credentials, Region or permission get one sentence', async () => {
  const without = async (env) => (await run(['status'], { env: { ...scene.env, ...env } })).stderr;
  expect(await without({ AWS_ACCESS_KEY_ID: undefined })).toMatch(/^No AWS credentials were found: .*\n$/);
  expect(await without({ AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined })).toMatch(/^No Region is set: .*\n$/);
  cloud.faults = { call: ({ caller }) => (caller === 'user' ? { error: 'denied' } : undefined) };
  expect(await without({})).toMatch(/^Your credentials are not allowed to call tag:GetResources: .*\n$/);
  cloud.faults = {};
});
