import { readFile } from 'node:fs/promises';
import { sleep, withVirtualClock } from '../../rehearsal/clock';

test('jumps over long waits, but not past real work', () =>
  withVirtualClock(async (clock) => {
    const timer = sleep(3_600_000);
    for (let turn = 0; turn < 20; turn++) await new Promise((resolve) => setImmediate(resolve));
    await readFile(__filename);
    expect(clock.elapsedMs()).toBe(0);
    await timer;
    expect(clock.elapsedMs()).toBe(3_600_000);
  }));

test('reports a deadlock and an endless wait, and gives the real clock back', async () => {
  const realDate = Date;
  await expect(withVirtualClock(() => new Promise(() => {}))).rejects.toThrow('Deadlock');
  const ticking = () => new Promise(() => setInterval(() => {}, 1000));
  await expect(withVirtualClock(ticking, { limitMs: 5000 })).rejects.toThrow('limit of 5000');
  expect(Date).toBe(realDate);
});

test('repeats random numbers for a seed', async () => {
  const draw = (seed: number) => withVirtualClock(async () => [Math.random(), Math.random()], { seed });
  expect(await draw(7)).toEqual(await draw(7));
  expect(await draw(7)).not.toEqual(await draw(8));
});
