import type { WorkloadProps } from '../../lambdas/core/config';
import { PRESETS } from '../../lambdas/core/config/presets';
import type { Workload } from '../../lambdas/core/workload';
import { sleep } from '../clock';
import { CONTROL_PORT } from './examples';
import { CannotRehearse, type GameDay } from './game-day';
import { SHORT_SETTLE, webFleet } from './web-fleet';

export interface OwnApp {
  readonly workload: Workload;
  /** The workload as the user wrote it. */
  readonly props: WorkloadProps;
  readonly command: string;
  readonly path: string;
}

/** The scale-in of one of several copies of the user's own app, under the user's own workload. */
export function ownApp({ workload, props, command, path }: OwnApp): GameDay {
  const { name, service = name, port, settleSeconds } = workload;
  const { pullsWork } = PRESETS[workload.preset];
  const drainable = props.drainable ?? (pullsWork && port);
  const controlPort = drainable === true ? CONTROL_PORT : drainable || undefined;
  const takesRequests = port !== undefined && !pullsWork;
  const shortened = settleSeconds === undefined ? ` Late traffic settles in ${SHORT_SETTLE} here.` : '';
  return {
    summary: `One of three copies of the app is scaled in${takesRequests ? `, under requests for ${path}` : ''}.${shortened}`,
    workloads: { [name]: settleSeconds === undefined ? { ...props, settle: SHORT_SETTLE } : props },

    async play(stage) {
      const fleet = webFleet(stage, name, { port, controlPort, units: [{ name: service, command }] });
      const { leaver, destinations } = await fleet.catch((error: Error) => {
        throw new CannotRehearse(error.message);
      });
      await stage.deploy();
      if (takesRequests) stage.traffic.flow(50, destinations, () => path);
      await sleep(1500);
      const answered = stage.traffic.exchanges.filter(({ endedAt }) => endedAt);
      if (answered.length > 0 && answered.every(({ error }) => error)) {
        const advice = 'Give a path that the app serves with --path.';
        throw new CannotRehearse(
          `Every request for ${path} failed before the drain (${answered[0]?.error}). ${advice}`,
        );
      }
      stage.cloud.scaleIn(leaver.instance);
      await stage.departure(leaver);
      await stage.traffic.finish();
    },
  };
}
