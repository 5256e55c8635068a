// An app whose behaviour a test sets, through the environment and through /set/NAME?VALUE.
const { createServer } = require('node:http');

const settings = { active: '0', drainStatus: '200', onTerm: '0', ...JSON.parse(process.env.SETTINGS ?? '{}') };
const calls = [];
const held = [];

const server = createServer((request, response) => {
  const [path, query = ''] = request.url.split('?');
  const [, route, name] = path.split('/');
  switch (route) {
    case 'set':
      settings[name] = decodeURIComponent(query);
      return response.end();
    case 'calls':
      return response.end(JSON.stringify(calls));
    case 'hold':
      return held.push(response);
    case 'release':
      held.splice(0).forEach((each) => each.end('done'));
      return response.end();
    case 'stream':
      response.write('tick');
      return setInterval(() => response.write('tick'), 400);
    case 'exit':
      return response.end(() => process.exit(Number(name)));
    case 'endless':
      return response.on('drain', () => response.write('0'.repeat(1e6))).write('0'.repeat(1e6));
  }
  calls.push({ method: request.method, url: request.url, secondsLeft: request.headers['x-drain-seconds-left'] });
  if (route === 'drain') response.statusCode = Number(settings.drainStatus);
  if (route !== 'active' || settings.active !== 'hang') response.end(settings[route]);
});
server.keepAliveTimeout = 60_000;

process.on('SIGTERM', () => settings.onTerm === 'ignore' || process.exit(Number(settings.onTerm)));
process.on('SIGUSR2', () => process.exit(0));
server.listen(process.env.PORT, settings.address ?? '127.0.0.1');
