import { createServer, type Server } from 'node:http';
import { text } from 'node:stream/consumers';

export type Reply = readonly [exitCode: number, output?: string];

/** The other end of shims/ask-host.sh. */
export function createProgramServer(run: (program: string, args: string[]) => Reply | Promise<Reply>): Server {
  return createServer((request, response) => {
    void text(request)
      .then((body) => run(String(request.url).slice(1), body.split('\0').slice(0, -1)))
      .catch((error: Error): Reply => [1, error.message])
      .then(([exitCode, output = '']) => response.end(`${exitCode} ${output}`));
  });
}
