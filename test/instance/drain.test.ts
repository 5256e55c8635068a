import { readFileSync, statSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { ENDPOINTS, faultsOf, onInstance, until, withoutDropIns } from './harness';

test.concurrent(
  'settles, stops admission, waits for idle and then stops the app',
  onInstance(
    {
      workload: {
        ...ENDPOINTS,
        version: { get: '/version', field: 'build.version' },
        markDraining: { post: '/mark' },
        checkpoint: {
          run: 'curl -fsS localhost:8080/save && echo "saved with $ASG_DRAIN_SECONDS_LEFT s left"',
          timeout: '30s',
        },
        flushLogs: { run: '! systemctl is-active -q api' },
      },
      app: { active: '2', version: '{"build":{"version":"1.4.2"}}' },
    },
    async ({ drain, calls, set, signals, host }) => {
      const draining = drain({ settleUntil: 800 });
      await until(async () => (await calls('/drain')).length > 0);
      const samples = (await calls('/active')).length;
      await until(async () => (await calls('/active')).length > samples + 1);
      const [told] = await calls('/drain');
      expect(signals()).toEqual([]);
      await set('active', '0');
      const report = await draining;

      expect(report.steps.map(({ name, status }) => `${name} ${status}`).join(', ')).toBe(
        'Prepare ok, MarkDraining ok, Settle ok, StopAdmission ok, WaitForIdle ok, Checkpoint ok, Stop ok, FlushLogs ok',
      );
      expect(report).toMatchObject({ finished: true, version: '1.4.2', proofs: ['count'], exitCode: 0 });
      expect(report.step.StopAdmission.startedAt).toBeGreaterThanOrEqual(report.sentAt + 800);
      expect(report.samples.slice(-2).map(([, count]) => count)).toEqual([2, 0]);
      expect(told).toMatchObject({ method: 'POST', secondsLeft: expect.stringMatching(/^[1-3]\d$/) });
      expect(report.stderr).toBe('saved with 30 s left\n');
      expect(signals()).toEqual(['SIGTERM']);
      expect(statSync(join(host.stateDirectory, 'draining')).mode & 0o777).toBe(0o644);
      expect(statSync(host.stateDirectory).mode & 0o777).toBe(0o755);
    },
  ),
);

test.concurrent(
  'expires when work remains, and stops the app no sooner',
  onInstance({ app: { active: '3' } }, async ({ drain, events }) => {
    const report = await drain({ workUntil: 1000 });
    expect(report.step.WaitForIdle).toMatchObject({ status: 'expired', detail: 'Active work is still 3.' });
    expect(report).toMatchObject({ finished: true, status: { Stop: 'ok' }, proofs: [], exitCode: 1 });
    expect(events.find(({ kind }) => kind === 'signalled').at).toBeGreaterThanOrEqual(report.sentAt + 1000);
  }),
);

test.concurrent(
  'takes no zero as proof while traffic can still arrive',
  onInstance({}, async ({ drain }) => {
    const { status } = await drain({ settleUntil: 30_000, workUntil: 300 });
    expect(status).toMatchObject({ Settle: 'expired', WaitForIdle: 'expired', Stop: 'ok' });
  }),
);

for (const [behaviour, workload, app, cause] of [
  ['hangs', ENDPOINTS, { active: 'hang' }, /did not answer within/],
  ['answers nonsense', ENDPOINTS, { active: '<b>\u001b[2J\n1 finished\n' }, /"<b>\?\[2J\?1 finished" is not a count/],
  ['answers without end', { activeWork: { get: '/endless' } }, {}, /too large|did not answer/],
  ['refuses to drain', ENDPOINTS, { drainStatus: '302' }, /Admission is not stopped/],
] as const) {
  test.concurrent(
    `proves nothing of an app that ${behaviour}, and waits out its time`,
    onInstance({ workload, app }, async ({ drain }) => {
      const { step, sentAt } = await drain({ workUntil: 1200 });
      expect(step.WaitForIdle).toMatchObject({ status: 'failed', detail: expect.stringMatching(cause) });
      expect(step.Stop.startedAt).toBeGreaterThanOrEqual(sentAt + 1200);
    }),
  );
}

test.concurrent(
  'asks again until the app stops admission, and goes on after a failed mark',
  onInstance(
    { workload: { ...ENDPOINTS, markDraining: { get: '/drain' } }, app: { drainStatus: '503' } },
    async ({ drain, set, marked }) => {
      const first = await drain({ sliceUntil: 0 });
      expect(first.step.MarkDraining).toMatchObject({ status: 'failed', detail: 'GET /drain answered 503.' });
      expect(first.steps.at(-1)).toMatchObject({ name: 'StopAdmission', status: 'waiting' });
      expect(marked()).toBe(true);
      await set('drainStatus', '204');
      expect((await drain()).status).toMatchObject({ StopAdmission: 'ok', WaitForIdle: 'ok', Stop: 'ok' });
    },
  ),
);

test.concurrent(
  'ends at once when the app crashes',
  onInstance({ app: { active: '1' } }, async ({ drain, sampled, call }) => {
    const draining = drain({ workUntil: 600_000, finishBy: 700_000 });
    await sampled();
    await call('/exit/7');
    const { step } = await draining;
    expect(step.WaitForIdle).toMatchObject({
      status: 'failed',
      detail: 'The app exited with code 7 during the drain.',
    });
    expect(step.Stop.status).toBe('failed');
  }),
);

test.concurrent(
  'stops the admission of a restarted app again, and never calls it clean',
  onInstance(
    { app: { active: '1' }, unit: { restart: 'always' }, edit: withoutDropIns },
    async ({ drain, sampled, call, calls, set, events }) => {
      const draining = drain();
      await sampled();
      await call('/exit/1');
      await until(() => events.some(({ kind }) => kind === 'exited'));
      await until(async () => (await calls('/drain').catch(() => [])).length === 1);
      await set('active', '0');
      const { step } = await draining;
      expect(step.WaitForIdle).toMatchObject({ status: 'failed', detail: 'The app was restarted during the drain.' });
      expect(step.Stop.status).toBe('failed');
    },
  ),
);

test.concurrent(
  'keeps probes local behind a proxy, and survives a command that exits 194 and leaves a child',
  onInstance(
    {
      workload: { ...ENDPOINTS, markDraining: { run: 'sleep 600 & echo 1 finished; yes | head -c 1000000; exit 194' } },
      edit: (script) =>
        script.replace('\n', '\nexport http_proxy=http://127.0.0.1:1 ALL_PROXY=http://127.0.0.1:1 CURL_HOME=$PWD\n'),
    },
    async ({ drain, shell }) => {
      await shell('echo "request = DELETE\ninclude" >.curlrc');
      const report = await drain();
      expect(report.step.MarkDraining.detail).toBe('The command exited with code 194.');
      expect(report).toMatchObject({ status: { WaitForIdle: 'ok', Stop: 'ok' }, exitCode: 1 });
      expect(report.outputs[0].match(/finished/g)).toHaveLength(1);
      expect(report.stderr.length).toBeLessThan(2100);
      expect((await shell('flock -n "$ASG_DRAIN_DIR/1/MarkDraining.lock" true')).exitCode).toBe(0);
    },
  ),
);

test.concurrent(
  'ends a command at its timeout, and gives no step time past the deadline',
  onInstance(
    { workload: { ...ENDPOINTS, markDraining: { run: 'sleep 600', timeout: '4s' }, flushLogs: { run: 'true' } } },
    async ({ drain }) => {
      const { step, finished } = await drain({ finishBy: 4000 });
      expect(step.MarkDraining.status).toBe('failed');
      expect(step.FlushLogs).toMatchObject({ status: 'failed', detail: 'No time was left for this step.' });
      expect(finished).toBe(true);
    },
  ),
);

test.concurrent(
  'kills the children of a command at its timeout too',
  onInstance(
    { workload: { ...ENDPOINTS, markDraining: { run: 'sleep 600 & echo $! >child; wait', timeout: '1s' } } },
    async ({ drain, shell }) => {
      expect((await drain()).step.MarkDraining.detail).toBe('The command was killed. Its limit was 1 s.');
      await until(async () => (await shell('grep -q "^State:.[^Z]" /proc/$(cat child)/status')).exitCode !== 0);
    },
  ),
);

for (const [behaviour, run, fault] of [
  ['appends to a large log', 'echo asked >>large.log && echo 0', undefined],
  ['leaves a child that holds its output', 'sleep 600 & echo 0', undefined],
  ['answers without end', 'yes 0', /command was killed/],
  ['answers at too great a length', 'yes "" | head -c 5000; echo 0', /too large/],
] as const) {
  test.concurrent(
    `${fault ? 'proves nothing by' : 'reads'} a count from a command that ${behaviour}`,
    onInstance({ workload: { activeWork: { run } } }, async ({ drain, write }) => {
      write('large.log', 'x'.repeat(9_000_000));
      const report = await drain(fault ? { workUntil: 1500 } : {});
      expect(faultsOf(report)).toEqual(fault ? [expect.stringMatching(fault)] : []);
    }),
  );
}

test.concurrent(
  "gives the user's commands the agent's locale",
  onInstance(
    {
      workload: {
        ...ENDPOINTS,
        markDraining: { run: 'echo "$LC_ALL"' },
        checkpoint: { run: 'echo "$LC_ALL"', user: 'app' },
      },
      edit: (script) => script.replace('\n', '\nexport LC_ALL=C.UTF-8\n'),
    },
    async ({ drain }) => expect((await drain()).stderr).toBe('C.UTF-8\nC.UTF-8\n'),
  ),
);

const TEXT = `$(touch pwned) \`touch pwned\` "; ' \\n {{ssm:x}} {{{ orders }} é\n\n  # kept`;
const UNIT = `a b;$(touch pwned)'`;
const PATH = `/drain/$(id);'"{{a,b}}[1-2]`;
test.concurrent(
  'keeps shell characters in a unit name, a path and a command as text',
  onInstance(
    {
      workload: {
        service: UNIT,
        stopAdmission: { post: PATH },
        activeWork: { get: '/active' },
        markDraining: { run: `cat >"$ASG_DRAIN_DIR/text" <<'END'\n${TEXT}\nEND` },
      },
      unit: { name: UNIT },
      app: { active: '1' },
    },
    async ({ drain, calls, set, host, shell }) => {
      await drain({ sliceUntil: 0 });
      expect(await calls(PATH)).toHaveLength(1);
      await set('active', '0');
      expect((await drain()).status.Stop).toBe('ok');
      expect(readFileSync(join(host.stateDirectory, 'text'), 'utf8')).toBe(`${TEXT}\n`);
      expect((await shell('test -e pwned')).exitCode).toBe(1);
    },
  ),
);

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');
(hasIpv6 ? test.concurrent : test.skip)(
  'reaches an app that listens only on ::1',
  onInstance({ app: { address: '::1' } }, async ({ drain }) => {
    expect((await drain()).status).toMatchObject({ StopAdmission: 'ok', WaitForIdle: 'ok' });
  }),
);
