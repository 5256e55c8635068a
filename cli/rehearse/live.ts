import type { Moment, Rehearsal } from '../../rehearsal/rehearse';
import type { Stage } from '../../rehearsal/stage/stage';
import { coloursFor, printable } from '../output';

const { stderr } = process;

/** The timeline, on stderr. A terminal also gets a running count under it. */
export async function liveView() {
  const colours = coloursFor(stderr);
  const footer =
    stderr.isTTY && process.env.TERM !== 'dumb' ? (await import('log-update')).createLogUpdate(stderr) : undefined;
  let firstAt: number | undefined;
  let timer: NodeJS.Timeout | undefined;

  return {
    show({ at, side, instanceId, text, kind }: Moment) {
      firstAt ??= at;
      const time = `${((at - firstAt) / 1000).toFixed(1)}s`.padStart(6);
      const line = `${time}  ${side.padEnd(7)}  ${instanceId ? `i-…${instanceId.slice(-4)} ` : ''}${printable(text)}`;
      footer?.clear();
      const toned = kind === 'fault' ? colours.yellow(line) : line;
      if (kind === 'command') stderr.write(`  ${printable(text)}\n`);
      else stderr.write(`${side === 'with' ? toned : colours.dim(toned)}\n`);
    },

    follow({ stage, baseline }: Rehearsal) {
      if (!footer) return;
      const draw = () =>
        footer(['', counts('with', stage), ...(baseline ? [counts('without', baseline)] : [])].join('\n'));
      timer = setInterval(draw, 100);
    },

    end() {
      clearInterval(timer);
      footer?.clear();
      footer?.done();
    },
  };
}

function counts(side: string, { traffic: { exchanges }, jobs }: Stage): string {
  const running = exchanges.filter(({ endedAt }) => !endedAt).length;
  const failed = exchanges.filter(({ error }) => error).length;
  const { done, lost: unfinished } = jobs.tally;
  const requests = `${exchanges.length} sent, ${running} running, ${failed} failed`;
  return `${side.padEnd(7)}  requests: ${requests}   jobs: ${done} done, ${unfinished} not done`;
}
