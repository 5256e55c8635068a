import type { EksCluster } from './eks-cluster';
import { covers } from './eviction';

/** The PodDisruptionBudgetList of policy/v1, in one page. */
export function listBudgets({ budgets, history }: EksCluster) {
  const items = budgets.map((budget) => {
    const { name, namespace = 'default', app, minAvailable } = budget;
    const pods = history.filter((pod) => pod.isWanted && covers(budget, pod));
    const currentHealthy = pods.filter((pod) => pod.isHealthy).length;
    const status = {
      expectedPods: pods.length,
      desiredHealthy: minAvailable,
      currentHealthy,
      disruptionsAllowed: Math.max(0, currentHealthy - minAvailable),
    };
    const unwritten = { expectedPods: 0, desiredHealthy: 0, currentHealthy: 0, disruptionsAllowed: 0 };
    return {
      metadata: { name, namespace },
      spec: { minAvailable, selector: { matchLabels: { app } } },
      status: budget.unprocessed ? unwritten : status,
    };
  });
  return { kind: 'PodDisruptionBudgetList', apiVersion: 'policy/v1', metadata: {}, items };
}
