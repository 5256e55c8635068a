/** Every game day with modelled instances, on the virtual clock, against what docs/operate/rehearsing.md says of the real ones. */
import { withVirtualClock } from '../../rehearsal/clock';
import { GAME_DAYS } from '../../rehearsal/game-days';
import { TRIGGERS, type TriggerName } from '../../rehearsal/game-days/triggers';
import { isGood, type Moment, Rehearsal } from '../../rehearsal/rehearse';

function play(name: string, { trigger = GAME_DAYS[name].triggers[0], faults = [] as string[] } = {}) {
  return withVirtualClock(
    async () => {
      const gameDay = GAME_DAYS[name].make(TRIGGERS[trigger]);
      const moments: Moment[] = [];
      const rehearsal = new Rehearsal(gameDay, { compare: true, faults, modelled: true }, (one) => moments.push(one));
      const result = await rehearsal.play().finally(() => rehearsal.close());
      const told = moments.filter(({ side }) => side === 'with').map(({ text }) => text);
      return { result, told, isGood: isGood(result, gameDay) };
    },
    { limitMs: 600_000 },
  );
}

const HARMS: Record<string, string[]> = {
  'scale-in': ['failed', 'lost'],
  'queue-worker': ['duplicated'],
  batch: ['duplicated'],
  'case-study': ['failed', 'duplicated'],
  spot: ['failed', 'lost'],
  refresh: ['failed'],
  'warm-pool': ['inWarmPool'],
  launch: ['failed'],
  stateful: ['failed'],
  ecs: ['failed'],
  eks: ['failed'],
  windows: ['failed', 'lost'],
};

test.each(Object.keys(GAME_DAYS))('%s loses nothing, and shows its harm without the coordinator', async (name) => {
  const { result, isGood } = await play(name);
  expect({ isGood, result }).toMatchObject({ isGood: true, result: { simulated: true } });
  expect(result.requests.sent + result.jobs.done).toBeGreaterThan(0);
  const { requests, jobs } = result.withoutCoordinator!;
  const harms = { failed: requests.failed, lost: jobs.lost, duplicated: jobs.duplicated, inWarmPool: jobs.inWarmPool };
  expect(Object.keys(harms).filter((harm) => harms[harm] > 0)).toEqual(HARMS[name]);
});

test('the batch job resumes from its checkpoint', async () => {
  const { told } = await play('batch');
  const step = told.map((text) => /^saves job-1 at step (\d+)$/.exec(text)?.[1]).find(Boolean);
  expect(Number(step)).toBeGreaterThan(100);
  expect(told).toContain(`takes up job-1 at step ${step}`);
});

test.each(Object.keys(TRIGGERS).slice(1) as TriggerName[])('the trigger %s loses nothing', async (trigger) => {
  expect(await play('case-study', { trigger })).toMatchObject({ isGood: true });
});

test.each([
  ['lost-event', 'drained'],
  ['lost-command-event', 'drained'],
  ['duplicate-event', 'drained'],
  ['throttle', 'drained'],
  ['denied-complete', 'drained'],
  ['lambda-crash', 'drained'],
  ['agent-offline', 'failed'],
  ['instance-vanishes', 'gone'],
])('the fault %s strikes, and the outcome is %s', async (fault, outcome) => {
  const { result, told, isGood } = await play('scale-in', { faults: [fault] });
  expect(told.some((text) => text.startsWith(`${fault}: `))).toBe(true);
  expect(result.drains.map((drain) => drain.outcome)).toEqual([outcome]);
  expect(isGood).toBe(outcome === 'drained');
  if (outcome === 'gone') expect(result.jobs.lost).toBeGreaterThan(0);
});
