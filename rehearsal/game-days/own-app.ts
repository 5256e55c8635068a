import type { WorkloadProps } from '../../config';
import { AGENT_NAMES, AGENTS } from '../../config/agents';
import { servicesOf, type Workload } from '../../lambdas/core/workload';
import { sleep } from '../clock';
import type { LaunchTemplate, Stage } from '../stage/stage';
import { clusterFleet, schedulerOf } from './cluster-fleet';
import { CannotRehearse, type GameDay } from './game-day';
import { sideVariables, startClient, startRequests, WARM_UP_MS, type EndLoad, type Fleet } from './own-load';
import { ownServices, untilAllListen, type Programs } from './own-services';
import { TRIGGERS, takeAway, type Trigger } from './triggers';
import { SHORT_SETTLE, webFleet } from './web-fleet';

export interface OwnApp extends Programs {
  readonly workload: Workload;
  /** The workload as the user wrote it. */
  readonly props: WorkloadProps;
  /** The user's own client or job producer, in place of our requests. */
  readonly client?: string;
  /** What the traffic asks for, if the user said. */
  readonly path?: string;
  readonly trigger: Trigger;
}

function portsIn(value: unknown): number[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    // An agent's ports belong to another program on the instance, which a rehearsal does not start.
    if (key in AGENTS) return [];
    if (key === 'ports') return inner as number[];
    return key === 'port' && typeof inner === 'number' ? inner : portsIn(inner);
  });
}

/** The local load balancer keeps its connections open, as a real one does, and they would hold the drain for 60 s. */
const SHORT_SILENCE = '5s';

/** Shortens `connections.silence` for each service that waits for connections and has none written. */
function withShortSilence(workload: Workload, props: WorkloadProps) {
  const services = servicesOf(workload);
  const written = props.services ?? [props];
  const shortened = written.map((service, index) =>
    services[index]?.connections && service.connections?.silence === undefined
      ? { ...service, connections: { ...service.connections, silence: SHORT_SILENCE } }
      : service,
  );
  return {
    props: (props.services ? { ...props, services: shortened } : shortened[0]) as WorkloadProps,
    isShortened: shortened.some((service, index) => service !== written[index]),
  };
}

/** How long an app whose workload has no port gets to show that it is a server. With --path, it is expected to be one. */
const LISTEN_SECONDS = { unsure: 10, expected: 60 };

/** A workload that ignores recommendations leaves them to the group's own Capacity Rebalancing. */
const BY_THE_GROUP: Trigger = {
  ...TRIGGERS.rebalance,
  story: `${TRIGGERS.rebalance.story}, which the workload leaves to the group's Capacity Rebalancing`,
  groupOptions: () => ({ spot: true, capacityRebalance: true }),
};

/** Only a name: each task or pod finds its real port in PORT. */
const CONTAINER_PORT = 8080;

function refuseWhatCannotRun({ workload, trigger }: OwnApp) {
  const { name, volume, maintenance, cluster, onInstance, launch } = workload;
  if (workload.platform === 'windows') {
    throw new CannotRehearse(
      `${name} is for Windows, and a rehearsal starts your app as Linux would. Drain it on a Windows test host with ` +
        'the script from "asg-drain script", and watch a whole drain with "asg-drain rehearse windows".',
    );
  }
  if (cluster && (onInstance || launch.onInstance)) {
    throw new CannotRehearse(
      `${name} has steps on the instance, and here your app is a task or pod, with nothing else on its instance for ` +
        'them to act on. Rehearse a copy of the workload without checkpoint, afterStop, flushLogs, log agents, ' +
        'launch.setUp and launch.ready.',
    );
  }
  if (volume) {
    throw new CannotRehearse(
      `${name} has a volume, and a rehearsal mounts nothing on this computer, so your app and its commands would ` +
        'use the real folder at volume.mount. Rehearse the drain with a workload that has no volume, and watch a ' +
        'handover with "asg-drain rehearse stateful". To try the real mount on a test host, use "asg-drain script".',
    );
  }
  if (trigger === TRIGGERS.maintenance && maintenance === 'ignore')
    throw new CannotRehearse(`${name} ignores maintenance, so nothing would be drained. Set maintenance: replace.`);
}

const CUTS_AT_DELAY = 'The local load balancer cut no connection. A real one may, when its deregistration delay ends.';

/** One of several copies of the user's own app leaves, under the user's own workload. */
export function ownApp(app: OwnApp): GameDay & { readonly unitCommands: readonly string[] } {
  refuseWhatCannotRun(app);
  const { workload, client, path = '/' } = app;
  const { props, isShortened } = withShortSilence(workload, app.props);
  const trigger = app.trigger === TRIGGERS.rebalance && workload.rebalance === 'ignore' ? BY_THE_GROUP : app.trigger;
  const { name, settleSeconds, cluster } = workload;
  const { front, units, laterPorts, unknowns, unitCommands } = ownServices(workload, props, app);
  const { controlPort } = front;
  const port = cluster ? CONTAINER_PORT : front.port;
  const takesRequests = Boolean(cluster) || front.mayTakeRequests;
  const mayListenSeconds =
    takesRequests && !port ? LISTEN_SECONDS[app.path === undefined ? 'unsure' : 'expected'] : undefined;
  const otherPorts = [...new Set(cluster ? [] : [...portsIn(workload), ...laterPorts])];
  const unownedPorts = otherPorts.filter((named) => ![port, controlPort, ...laterPorts].includes(named));
  const needsSetUp = workload.launch.always;
  // Every other trigger brings a replacement, which goes through the launch hook.
  const scalesOutFirst = needsSetUp && trigger === TRIGGERS['scale-in'];
  const requests = takesRequests
    ? `, under requests for ${path}${mayListenSeconds ? ' if it listens on PORT' : ''}`
    : '';
  const sentences = [
    cluster && schedulerOf(cluster.kind).story,
    `${cluster ? 'The instance with two' : 'One of three'} copies of the app ${trigger.story}${client === undefined ? requests : ', while your client runs'}.`,
    scalesOutFirst && 'Before that, a fourth goes through the launch hook.',
    settleSeconds === undefined && !cluster && `Late traffic settles in ${SHORT_SETTLE} here.`,
    isShortened &&
      `An open connection counts as idle after ${SHORT_SILENCE} of silence here, and after 60s on a real instance.`,
    ...unownedPorts.map((named) => `In place of ${named}, each copy must listen on the port in PORT_${named}.`),
  ];
  async function fleetOf(stage: Stage, template: LaunchTemplate) {
    if (cluster) return clusterFleet(stage, name, template, { cluster, trigger, numbersCopies: true });
    const fleet = await webFleet(stage, name, template, { trigger });
    await untilAllListen(fleet.first, laterPorts);
    return fleet;
  }
  async function startLoad(stage: Stage, fleet: Fleet, isServer: boolean): Promise<EndLoad | undefined> {
    if (client !== undefined) return startClient(stage, fleet, client, isServer);
    if (isServer) return startRequests(stage, fleet, path);
    await sleep(WARM_UP_MS);
    return undefined;
  }
  // Nobody maps the role by hand in the local cluster.
  const rehearsed = cluster
    ? { ...props, accessEntry: undefined }
    : { ...props, ...(settleSeconds === undefined && { settle: SHORT_SETTLE }) };
  return {
    summary: sentences.filter(Boolean).join(' '),
    workloads: { [name]: rehearsed },
    unitCommands,
    unknowns: [
      ...unknowns,
      ...AGENT_NAMES.filter((agent) => workload[agent]).map(
        (agent) => `The agent for ${agent} did not run, so its steps show nothing about a host.`,
      ),
      ...(client !== undefined && takesRequests ? [CUTS_AT_DELAY] : []),
    ],

    async play(stage) {
      const template = {
        port,
        mayListenSeconds,
        controlPort,
        otherPorts,
        needsSetUp,
        units: units.map((unit) => ({ ...unit, env: sideVariables(stage) })),
        isBehindRelay: client !== undefined,
      };
      const { group, leaver, destinations } = await fleetOf(stage, template).catch((error: Error) => {
        throw new CannotRehearse(error.message);
      });
      const isWorker = mayListenSeconds !== undefined && !destinations().some(({ isServer }) => isServer);
      if (isWorker) {
        const silent = `${front.name} did not listen on PORT within ${mayListenSeconds} s`;
        if (app.path !== undefined) throw new CannotRehearse(`${silent}. If it is a worker, leave out --path.`);
        stage.say(
          `${silent}, so it gets no requests. For a server that starts slowly, ${client === undefined ? 'pass --path' : 'give the workload a port'}.`,
        );
      }
      await stage.deploy();
      // The other side has refused the app meanwhile, and nothing would stop a load that began now.
      if (stage.isClosed) return;
      const endLoad = await startLoad(stage, { leaver, destinations }, takesRequests && !isWorker);
      if (scalesOutFirst) {
        stage.cloud.scaleOut(group);
        await stage.arrivals(group);
      }
      await takeAway(stage, leaver, trigger);
      await endLoad?.();
    },
  };
}
