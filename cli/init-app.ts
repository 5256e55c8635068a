/** Which of the units and containers on an instance is the app, and the fewest keys that drain it. */
import { resolveConnections } from '../config/connections';
import { containerName, unitName } from '../config/names';
import { PRESETS } from '../config/presets';
import type { InspectedApp } from '../ssm-documents/inspection';
import { some } from './troubleshooting/check';
import type { Line, Seen } from './init-types';
import { windowsProofLines } from './init-windows';
import { betterProofs, isWorkerProgram } from './proofs/better';
import { shortStopCommand } from './proofs/stop-command';

const keyOf = ({ traits }: InspectedApp) => (traits.includes('docker') ? 'container' : 'service');

const hasValidName = (app: InspectedApp) =>
  (keyOf(app) === 'container' ? containerName : unitName).safeParse(app.name).success && !/[*?[]/.test(app.name);

const serves = ({ ports, listeners = [] }: InspectedApp, wanted?: number) =>
  ports.some((port) => port === wanted) ||
  listeners.some(({ port, reach, isInside }) => port === wanted && reach !== 'local' && !isInside);

function likelihood(app: InspectedApp, group: string): number {
  const wordsOf = (name: string): string[] => name.toLowerCase().match(/[a-z]{3,}/g) ?? [];
  const signs = [
    [8, wordsOf(app.name).some((word) => wordsOf(group).includes(word))],
    [4, isWorkerProgram(app)],
    [2, !app.isPackaged],
    [1, app.program !== undefined || app.listeners?.some(({ reach }) => reach === 'outward')],
  ] as const;
  return signs.reduce((sum, [weight, holds]) => sum + (holds ? weight : 0), 0);
}

/** Several units of one template, such as sidekiq@1 and sidekiq@2, are one app. */
function nameAmong({ name, traits }: InspectedApp, apps: readonly InspectedApp[]): string {
  if (traits.includes('windows')) return name;
  const template = /^[^@]+@/.exec(name)?.[0];
  return template && apps.filter((other) => other.name.startsWith(template)).length > 1 ? `${template}*` : name;
}

function proofLines(seen: Seen, found: InspectedApp, holdsState: boolean): Line[] {
  if (seen.isWindows) return windowsProofLines(seen, found);
  const { targetGroups, classicLoadBalancers } = seen;
  const app = { ...found, ports: [], silenceSeconds: holdsState ? undefined : resolveConnections().silenceSeconds };
  const surroundings = {
    hasLoadBalancer: targetGroups.length + classicLoadBalancers.length > 0,
    quietSeconds: targetGroups.length > 0 ? Math.min(...targetGroups.map(({ delaySeconds }) => delaySeconds)) : 0,
    copies: [],
  };
  const keys = betterProofs(app, surroundings).flatMap(({ message, settings = {} }) =>
    Object.entries(settings).map(([key, value]) => ({ key, value, note: `Confirm: ${message}` })),
  );
  // What is left to say of the app once it has those keys.
  const proposed = keys.some(({ key }) => key === 'drainable') ? ['counted', 'control-port'] : ['exits'];
  const drained = keys.length > 0 ? { ...app, silenceSeconds: undefined, traits: [...app.traits, ...proposed] } : app;
  const advice = [
    ...betterProofs(drained, surroundings),
    shortStopCommand(drained, PRESETS.http.deadlineSeconds) ?? [],
  ];
  return [...keys, ...advice.flat().map(({ message, remedy }) => ({ note: `${message} ${remedy}` }))];
}

/** Undefined if nothing there looks like an app. */
export function findApp(seen: Seen, surveyed: readonly InspectedApp[], holdsState: boolean): Line[] | undefined {
  const apps = surveyed
    .filter(hasValidName)
    .filter((app) => likelihood(app, seen.name) > 0 || seen.targetGroups.some(({ Port }) => serves(app, Port)))
    .sort((a, b) => likelihood(b, seen.name) - likelihood(a, seen.name));
  const [balanced] = seen.targetGroups.flatMap((target) =>
    apps.filter((app) => serves(app, target.Port)).map((app) => ({ app, target })),
  );
  const app = balanced?.app ?? apps[0];
  if (!app) return undefined;

  const value = nameAmong(app, apps);
  const note = balanced
    ? `It serves port ${balanced.target.Port}, to which the target group ${balanced.target.TargetGroupName} sends.`
    : `Confirm: the likeliest app on the instance${seen.targetGroups.length > 0 ? ", though nothing was seen on a target group's port" : ''}.`;
  const lines: Line[] = [{ key: keyOf(app), value, note }, ...proofLines(seen, { ...app, name: value }, holdsState)];
  const launcher =
    keyOf(app) === 'container' && apps.find((other) => keyOf(other) === 'service' && other.program === 'docker');
  if (launcher) {
    const instead = `service: ${launcher.name}${balanced ? ` and port: ${balanced.target.Port}` : ''}`;
    lines.push({
      note: `The unit ${launcher.name} runs Docker. If it starts ${value}, write ${instead} in place of container.`,
    });
  }
  const others = [...new Set(apps.map((other) => nameAmong(other, apps)))].filter((name) => name !== value);
  if (others.length > 0)
    lines.push({
      note: `Also running: ${some(others)}. List each app that holds work under services, the one in front first.`,
    });
  return lines;
}
