/** From what was seen of a group to a workload, with a comment on each guess. */
import { Document, type Scalar, type YAMLMap } from 'yaml';
import { spellDuration } from '../lambdas/core/duration';
import { WORKLOAD_TAG } from '../lambdas/core/names';
import { some } from './troubleshooting/check';
import { findApp } from './init-app';
import type { Line, Seen } from './init-types';
import { PLATFORM_LINE } from './init-windows';
import { printable } from './output';

const PLAIN_NAME = /^[A-Za-z0-9][\w-]{0,99}$/;

const slug = (text = '') =>
  text
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[^A-Za-z0-9]+|-+$/g, '')
    .slice(0, 64);

function eksClusterOf(tags: Seen['tags']): string | undefined {
  const owned = [...tags.keys()].flatMap((key) => /^kubernetes\.io\/cluster\/(.+)/.exec(key)?.[1] ?? [])[0];
  return tags.get('eks:cluster-name') ?? tags.get('aws:eks:cluster-name') ?? owned;
}

export const isCluster = (tags: Seen['tags']) => eksClusterOf(tags) !== undefined || tags.has('AmazonECSManaged');

function clusterLines({ tags }: Seen): Line[] {
  const eks = eksClusterOf(tags);
  const isKnown = eks !== undefined && PLAIN_NAME.test(eks);
  return [
    { key: 'preset', value: eks === undefined ? 'ecs' : 'eks', note: "The group's tags mark it as part of a cluster." },
    isKnown
      ? { key: 'cluster', value: eks, note: "From the group's tags." }
      : { key: 'cluster', value: 'default', note: "Confirm: the group's tags do not give the cluster's name." },
  ];
}

/** The lines of `app` between those of a stateful workload, if the group has data volumes. */
function withVolume({ volumes, isWindows }: Seen, name: string, app: readonly Line[]): Line[] | undefined {
  const lasting = volumes.filter(({ lasts }) => lasts).map(({ id }) => id);
  if (lasting.length === 0) return undefined;
  if (isWindows)
    return [...app, { note: `On Windows no volume is handed over, so these are left alone: ${some(lasting)}.` }];
  const note = `Confirm: where the data is mounted. Tag ${some(lasting)} with ${WORKLOAD_TAG}=${name}.`;
  return [
    { key: 'preset', value: 'stateful', note: "Confirm: the group's instances have data volumes that outlive them." },
    ...app,
    { key: 'volume', value: { mount: '/data' }, note },
  ];
}

function appLines(seen: Seen, name: string): Line[] {
  const { survey, volumes } = seen;
  const found =
    survey?.inspection &&
    findApp(
      seen,
      survey.inspection.apps,
      volumes.some(({ lasts }) => lasts),
    );
  if (found)
    return [{ note: `Read from the instance ${survey.instanceId}.` }, ...(withVolume(seen, name, found) ?? found)];
  const why = survey?.failure ?? `Nothing on ${survey?.instanceId} looks like an app.`;
  return [
    ...(survey ? [{ note: `The app is guessed, and was not read from an instance. ${why}` }] : []),
    ...guessedLines(seen, name),
  ];
}

function guessedLines(seen: Seen, name: string): Line[] {
  const { targetGroups, classicLoadBalancers, isWindows } = seen;
  const service = {
    key: 'service',
    value: name,
    note: `Confirm: the app's ${isWindows ? 'Windows service' : 'systemd unit'}, guessed from the group's name.`,
  };
  const [first] = targetGroups;
  const port = first
    ? { key: 'port', value: first.Port, note: `Confirm: the port of the target group ${first.TargetGroupName}.` }
    : { key: 'port', value: 80, note: 'Confirm: the port to which the Classic load balancer sends.' };
  const ports = first || classicLoadBalancers.length > 0 ? [port] : [];
  const stateful = isWindows ? undefined : withVolume(seen, name, [service, ...ports]);
  if (stateful) return stateful;
  if (ports.length > 0)
    return [{ key: 'preset', value: 'http', note: 'The group is behind a load balancer.' }, service, port];
  const note = `Confirm: with no load balancer, the app is assumed to be a worker that finishes its job and exits ${isWindows ? 'when it is stopped' : 'on SIGTERM'}.`;
  return [{ key: 'preset', value: 'queue-worker', note }, service];
}

function lifecycleLines({ targetGroups, volumes, hasWarmPool, usesSpot, rebalancesItself }: Seen): Line[] {
  const lines: Line[] = targetGroups.map(({ TargetGroupName, delaySeconds }) => ({
    note: `${TargetGroupName} is attached, so each drain begins after its deregistration delay of ${spellDuration(delaySeconds)}.`,
  }));
  const passing = volumes.filter(({ lasts }) => !lasts).map(({ id }) => id);
  if (passing.length > 0)
    lines.push({
      note: `These volumes are deleted with their instances, so they are treated as scratch space: ${some(passing)}.`,
    });
  if (hasWarmPool) {
    const note = 'The group has a warm pool: an instance enters service only once it is ready.';
    lines.push({ key: 'launch', value: {}, note });
  }
  if (usesSpot)
    lines.push({ note: 'The group uses Spot: after a warning a drain has two minutes, whatever the deadline.' });
  if (usesSpot && !rebalancesItself) {
    const note = 'Confirm: replaces a Spot instance that is at risk, before its warning comes.';
    lines.push({ key: 'rebalance', value: 'replace', note });
  }
  return lines;
}

export function propose(seen: Seen) {
  const name = slug(seen.tags.get(WORKLOAD_TAG)) || slug(seen.name) || 'app';
  const lines = [
    ...(seen.isWindows ? [PLATFORM_LINE] : []),
    ...(isCluster(seen.tags) ? clusterLines(seen) : appLines(seen, name)),
    ...lifecycleLines(seen),
  ];
  const keyed = lines.filter(({ key }) => key);
  const settings = Object.fromEntries(keyed.map(({ key = '', value }) => [key, value]));

  const comment = (notes: string[]) => notes.map((note) => ` ${printable(note)}`).join('\n');
  const document = new Document({ workloads: { [name]: settings } });
  const general = lines.filter(({ key }) => !key).map(({ note }) => note);
  document.commentBefore = comment([`Proposed for the group ${seen.name}.`, ...general]);
  (document.getIn(['workloads', name]) as YAMLMap<Scalar>).items.forEach(({ key }, index) => {
    key.commentBefore = comment([keyed[index]!.note]);
  });
  return { name, settings, notes: lines.map(({ key, note }) => ({ key, note })), yaml: document.toString() };
}
