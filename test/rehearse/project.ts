import { folderWith } from '../support/cli';

const APP = `require('http').createServer((q, r) => q.url === '/missing' ? r.writeHead(404).end() : setTimeout(() => r.end('ok'), 300))
  .listen(process.env.PORT, '127.0.0.1');
if (process.env.PORT_3001) require('http').createServer((q, r) => r.end()).listen(process.env.PORT_3001, '127.0.0.1');
require('fs').appendFileSync('pids', process.pid + '\\n');`;

/** A folder with a user's unmodified app, and a workload for it. */
export const project = ({ deadline = '30s', more = '' } = {}) =>
  folderWith({
    'app.js': APP,
    'asg-drain.yaml': `workloads:\n  shop:\n    service: shop\n    port: 3000\n    deadline: ${deadline}\n${more}`,
  });

export const ownApp = ['rehearse', '--json', '--app', 'node app.js'];
