import { FAULTS } from '../../rehearsal/faults';
import { Rehearsal, isGood } from '../../rehearsal/rehearse';
import { hasPwsh } from '../../rehearsal/windows-host';
import { printJson, printable } from '../output';
import { assertWritable, writeReport } from '../report';
import { chooseFaults, chooseGameDay, refuseIdleFaults, type Choice } from './choose';
import { liveView } from './live';
import { isModelled, modelledNotice } from './modelled';
import { keepServing, serve } from './serve';
import { summarize } from './summary';
import { wrap } from './wrap';

interface Options extends Choice {
  readonly compare?: boolean;
  readonly fault?: readonly string[];
  readonly modelled?: boolean;
  readonly report?: string;
  readonly serve?: boolean;
  readonly json?: boolean;
}

export async function run(options: Options, name?: string): Promise<boolean> {
  const modelsAny = isModelled(options);
  const faults = chooseFaults(options.fault);
  if (options.report !== undefined) assertWritable(options.report);
  const gameDay = await chooseGameDay(name, options);
  refuseIdleFaults(faults, gameDay);
  const lacksPwsh = !modelsAny && gameDay.platform === 'windows' && !hasPwsh();
  const modelled = modelsAny || lacksPwsh;
  const story = [printable(gameDay.summary), ...faults.map((fault) => `Fault ${fault}: ${FAULTS[fault]!.summary}`)];
  if (modelled) story.push(modelledNotice(gameDay));
  process.stderr.write(`${story.map((line) => wrap(process.stderr, line)).join('\n')}\n\n`);
  const view = await liveView(options.compare);
  const { compare, serve: served } = options;
  const rehearsal = new Rehearsal(gameDay, { compare, faults, served, modelled }, (moment) => view.show(moment));
  try {
    const endpoint = served ? await serve(rehearsal.stage) : undefined;
    view.follow(rehearsal);
    const result = await rehearsal.play().finally(() => view.end());
    if (options.json) printJson({ ...result, endpoint });
    else process.stdout.write(`\n${summarize(result, process.stdout)}\n`);
    if (options.json && result.contradiction) process.stderr.write(`\n${result.contradiction}\n`);
    const introduction = [result.contradiction ?? [], story, result.unknowns ?? []].flat().map(printable);
    if (options.report) await writeReport(options.report, introduction, rehearsal, result);
    if (endpoint) await keepServing(rehearsal.stage, endpoint);
    return isGood(result, gameDay);
  } finally {
    await rehearsal.close();
  }
}
