import { dirname } from 'node:path';
import { run } from '../../support/cli';
import { describeWith } from '../support/tools';

describeWith(['pwsh'], 'the game day on Windows', ({ pwsh }) => {
  test('loses no request and no job, with the real PowerShell', async () => {
    const env = { PATH: `${dirname(pwsh)}:${process.env.PATH}` };
    const { code, json } = await run(['rehearse', 'windows', '--json'], { env });
    expect(json).toMatchObject({
      simulated: false,
      requests: { failed: 0 },
      jobs: { lost: 0, duplicated: 0 },
      drains: [{ outcome: 'drained', result: 'CONTINUE', proofs: ['connections'] }],
    });
    expect(json.jobs.done).toBeGreaterThan(0);
    expect(code).toBe(0);
  });
});
