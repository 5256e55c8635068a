// A key-value store in one append-only file. PUT /KEY answers once the value is on the disk, and GET / gives all
// keys and values as JSON. DATA_DIR is where the volume is mounted.
const { closeSync, fdatasyncSync, fsyncSync, ftruncateSync, openSync } = require('node:fs');
const { appendFileSync, readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { join } = require('node:path');
const { text } = require('node:stream/consumers');
const { drainable } = require('asg-drain/drainable');

const { PORT = 8080, HOST, DATA_DIR } = process.env;
const MAX_VALUE_BYTES = 1 << 20;

if (!DATA_DIR) throw new Error('Set DATA_DIR to the folder at which the volume is mounted.');

/** A crash can leave half a line. It was never acknowledged, so it is cut off. */
function recover(file) {
  const bytes = readFileSync(file);
  const whole = bytes.lastIndexOf('\n') + 1;
  ftruncateSync(file, whole);
  const lines = bytes.toString('utf8', 0, whole).split('\n').slice(0, -1);
  return new Map(lines.map((line) => JSON.parse(line)));
}

const log = openSync(join(DATA_DIR, 'store.log'), 'a+');
const values = recover(log);

// A new file survives a crash only once its folder is synced too.
const folder = openSync(DATA_DIR, 'r');
fsyncSync(folder);
closeSync(folder);

/** After a failed write or sync the file's end is unknown, so the error is left to end the process. */
function put(key, value) {
  appendFileSync(log, `${JSON.stringify([key, value])}\n`);
  fdatasyncSync(log);
  values.set(key, value);
}

const server = createServer(async (request, response) => {
  const { method, url, headers } = request;
  if (method === 'GET' && url === '/') return response.end(JSON.stringify(Object.fromEntries(values)));
  if (method !== 'PUT') return response.writeHead(404).end();
  if (!(Number(headers['content-length']) <= MAX_VALUE_BYTES)) return response.writeHead(413).end();
  const value = await text(request).catch(() => undefined);
  if (value === undefined) return response.destroy();
  put(url.slice(1), value);
  response.writeHead(204).end();
});

drainable().serve(server).listen(Number(PORT), HOST);
