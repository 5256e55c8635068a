import { folderWith, run } from '../support/cli';

const SERVER = `const serve = (port) => require('http').createServer({ keepAliveTimeout: 600_000 },
    (_, reply) => setTimeout(() => reply.end('ok'), 300)).listen(port, '127.0.0.1');
  serve(process.env.PORT);
  if (process.env.PORT_8443) serve(process.env.PORT_8443);`;

function rehearse(workload: string, command = 'node server.js') {
  const cwd = folderWith({
    'asg-drain.yaml': `workloads:\n  shop: ${workload}\n`,
    'server.js': SERVER,
    'broken.js': `require('net').createServer(() => {
      console.error('No module named app');
      process.exit(3);
    }).listen(process.env.PORT, '127.0.0.1');`,
    'worker.sh': `trap 'leaving=1' TERM; until [ "$leaving" ]; do sleep 1; done`,
  });
  return run(['rehearse', '--json', '--app', command], { cwd });
}

test.concurrent.each(['{ service: shop }', '{ service: shop, port: [8080, 8443] }'])(
  'the server of %s gets traffic, and its keep-alives hold the drain only for the shortened silence',
  async (workload) => {
    const { code, json, stderr } = await rehearse(workload);
    expect(json).toMatchObject({ requests: { failed: 0 }, drains: [{ outcome: 'drained', proofs: ['connections'] }] });
    expect(json.requests.sent).toBeGreaterThan(0);
    expect(json.drains[0].durationMs).toBeLessThan(45_000);
    expect([code, stderr]).toEqual([0, expect.stringContaining('idle after 5s of silence here')]);
  },
);

test.concurrent('a server that dies after it has bound its port is refused with its own words', async () => {
  const { code, stderr } = await rehearse('{ service: shop }', 'node broken.js');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/code 3 before the drain. It wrote:\s+No module named app/)]);
});

test.concurrent('a silence that the workload sets is kept', async () => {
  const { json, stderr } = await rehearse('{ service: shop, connections: { silence: 8s } }');
  expect(json.drains).toMatchObject([{ outcome: 'drained' }]);
  expect(json.drains[0].stopLagMs).toBeGreaterThan(5500);
  expect(stderr).not.toContain('of silence here');
});

test.concurrent('an app that never listens is rehearsed as a worker', async () => {
  const { code, json, stderr } = await rehearse('{ service: shop }', 'sh worker.sh');
  expect(json).toMatchObject({
    requests: { sent: 0, failed: null },
    jobs: { lost: null },
    drains: [{ outcome: 'drained', proofs: ['exit'] }],
  });
  expect([code, stderr]).toEqual([0, expect.stringContaining('did not listen on PORT')]);
});
