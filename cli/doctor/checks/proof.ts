/** Whether an app has a better proof of idle than the one that its workload uses. None of it is a fault. */
import { betterProofs } from '../../proofs/better';
import { advice, type Check, notChecked } from '../../troubleshooting/check';
import type { Site } from '../site';
import { judgeApps, runsApps } from './instances';

export const proof: Check<Site> = {
  name: 'proof',
  appliesTo: runsApps,
  async run(site) {
    const { group, plan } = site;
    const [{ found }, inspected] = await Promise.all([site.targetGroups(), site.inspections()]);
    const quiet = found.map(({ attached, delaySeconds, settleSeconds }) =>
      Math.max(settleSeconds, attached ? delaySeconds : 0),
    );
    const quietSeconds = quiet.length > 0 ? Math.min(...quiet) : (plan.settleSeconds ?? 0);
    const hasLoadBalancer = found.length + group.classicLoadBalancers.length + plan.classicLoadBalancers.length > 0;
    const everywhere = inspected.flatMap(({ inspection }) => inspection?.apps ?? []);
    return judgeApps(site, (app) => {
      const copies = everywhere.filter((other) => other !== app && other.name === app.name);
      const suggestions = betterProofs(app, { hasLoadBalancer, quietSeconds, copies });
      return [
        ...suggestions.map(({ message, remedy }) => advice(message, remedy)),
        ...(app.listeners
          ? []
          : [
              notChecked(
                `The listeners of ${app.name} could not be read. Reading them needs a running unit or container, and the program ss.`,
              ),
            ]),
      ];
    });
  },
};
