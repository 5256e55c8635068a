import { folderWith, run } from '../support/cli';

const cwd = folderWith({
  'asg-drain.yaml': `workloads:
  site:
    deadline: 1m
    services:
      - { service: edge, port: 80 }
      - { service: backend, port: 9000 }
      - { service: mailer@*, preset: queue-worker }`,
  'edge.js': `const http = require('http');
    http.createServer((_, reply) => http.get('http://127.0.0.1:' + process.env.PORT_9000, (answer) => answer.pipe(reply)))
      .listen(process.env.PORT, '127.0.0.1');`,
  'backend.js': `require('http').createServer((_, reply) => setTimeout(() => reply.end('ok'), 300))
      .listen(process.argv[2], '127.0.0.1');`,
  'mailer.sh': `trap 'leaving=1' TERM; until [ "$leaving" ]; do sleep 1; done`,
});

test('each service runs its own command on its own port, and they stop in order', async () => {
  const apps = ['node edge.js', 'node backend.js $PORT', 'sh mailer.sh'].flatMap((command) => ['--app', command]);
  const { json, stderr } = await run(['rehearse', '--json', ...apps], { cwd });
  expect(json).toMatchObject({ requests: { failed: 0 }, drains: [{ outcome: 'drained' }] });
  expect(json.requests.sent).toBeGreaterThan(0);
  expect(stderr).toMatch(/edge ends[^]*backend ends[^]*mailer@1 ends with code 0/);
});

test('too few commands are refused, with the services that need one', async () => {
  const { code, stderr } = await run(['rehearse', '--app', 'node edge.js'], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/one --app for each .*edge, backend/)]);
});
