/** The work that the user's own app is given: our HTTP requests, or the user's client. */
import { sleep } from '../clock';
import { Host } from '../host';
import { stderrSentence } from '../host/ports';
import { Client } from '../stage/client';
import type { LiveInstance } from '../stage/live-instance';
import type { Stage } from '../stage/stage';
import { CannotRehearse } from './game-day';

/** Gives the app no more work, and waits for what it has. */
export type EndLoad = () => Promise<void>;

export interface Fleet {
  readonly leaver: LiveInstance;
  readonly destinations: () => LiveInstance[];
}

export const WARM_UP_MS = 1500;
/** Nothing shows when a producer's first job has reached a worker. */
const PRODUCER_WARM_UP_MS = 3000;
const FIRST_CONNECTION_SECONDS = 60;

/** Lets the user's programs keep the two sides apart, where they share a queue or a database. */
export const sideVariables = (stage: Stage) => ({ REHEARSAL_SIDE: stage.hasCoordinator ? 'with' : 'without' });

/** A server can bind its port, and then fail to load its code. */
async function refuseIfAppHasDied({ live }: Stage): Promise<void> {
  const hosts = await Promise.all(live.map(({ host }) => host));
  const units = hosts.flatMap((host) => (host instanceof Host ? host.units : []));
  const dead = units.find(({ exitDescription }) => exitDescription);
  if (dead)
    throw new CannotRehearse(`${dead.options.name} ${dead.exitDescription} before the drain.${stderrSentence(dead)}`);
}

function refuseIfNoneIsAnswered({ traffic }: Stage, path: string): void {
  const errors = traffic.exchanges.filter(({ endedAt }) => endedAt).map(({ error }) => error);
  if (errors.length === 0 || errors.includes(undefined)) return;
  const client = "your own client with --client 'COMMAND'";
  const advice = errors[0]!.startsWith('HTTP ')
    ? `Give a path that the app serves with --path. For WebSocket, TLS or a login, pass ${client}.`
    : `The app does not seem to speak plain HTTP. For TLS, gRPC, UDP or any other protocol, pass ${client}.`;
  throw new CannotRehearse(`Every request for ${path} failed (${errors[0]}). ${advice}`);
}

export async function startRequests(stage: Stage, { destinations }: Fleet, path: string): Promise<EndLoad> {
  stage.traffic.flow(50, destinations, () => path);
  await sleep(WARM_UP_MS);
  await refuseIfAppHasDied(stage);
  refuseIfNoneIsAnswered(stage, path);
  return async () => {
    const open = stage.traffic.exchanges.filter(({ endedAt }) => !endedAt).length;
    if (open > 0) stage.say(`requests that are still unanswered: ${open}`);
    await stage.traffic.finish();
    // A server that only stays silent shows no sooner.
    refuseIfNoneIsAnswered(stage, path);
  };
}

export async function startClient(stage: Stage, fleet: Fleet, command: string, isServer: boolean): Promise<EndLoad> {
  // A client may open a single connection, which would show nothing on a copy that stays.
  const targets = () => {
    const open = fleet.destinations();
    const leaving = open.filter(({ instanceId }) => instanceId === fleet.leaver.instanceId);
    return leaving.length > 0 ? leaving : open;
  };
  const client = (stage.client = new Client(command, targets, stage.say));
  await client.start(sideVariables(stage));

  const giveUpAt = Date.now() + FIRST_CONNECTION_SECONDS * 1000;
  while (isServer && client.relay.connections + client.runs === 0 && Date.now() < giveUpAt) await sleep(25);
  await sleep(isServer ? WARM_UP_MS : PRODUCER_WARM_UP_MS);
  if (isServer) await refuseIfAppHasDied(stage);
  const [failure] = client.failures;
  if (failure) {
    const said = failure.output && ` It wrote:\n${failure.output}`;
    throw new CannotRehearse(
      `The client ${failure.ending} before the drain. It must pass while nothing leaves.${said}`,
    );
  }
  if (isServer && client.relay.connections === 0) {
    throw new CannotRehearse(
      'The client sent nothing to the app. It must connect to 127.0.0.1, at the port in its variable PORT. ' +
        'If it feeds a queue, give the workload the preset queue-worker or batch.',
    );
  }
  return () => client.finish();
}
