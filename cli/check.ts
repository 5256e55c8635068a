import { readConfigFile } from '../infra/config-file';
import { holdsSettle } from '../config/budget';
import { spellDuration } from '../lambdas/core/duration';
import { type BalancerKind, DEFAULT_SETTLE_SECONDS } from '../lambdas/core/settle';
import { type Budget, type Service, servicesOf, type Workload } from '../lambdas/core/workload';
import { stepKeysOf } from '../ssm-documents/steps';
import { type Colours, coloursFor, printable, printJson } from './output';
import { plannedProofs } from './proofs/planned';

const BAR_COLUMNS = 60;
const BALANCERS: Record<BalancerKind, string> = {
  application: 'an ALB',
  network: 'an NLB',
  classic: 'a Classic load balancer',
};

/** Which load balancers a workload has is known only in the account, so this cannot be an error. */
function notesOn({ settleSeconds, budget }: Workload): string[] {
  if (settleSeconds !== undefined) return [];
  const tooSlow = (Object.keys(BALANCERS) as BalancerKind[])
    .filter((kind) => !holdsSettle(budget, DEFAULT_SETTLE_SECONDS[kind]))
    .map((kind) => `${BALANCERS[kind]} (${spellDuration(DEFAULT_SETTLE_SECONDS[kind])})`);
  if (tooSlow.length === 0) return [];
  return [
    `The time for work is too short for the default settle of ${tooSlow.join(' or ')}. If such a load balancer sends traffic to the instances and is not attached to their group, raise deadline or set settle.`,
  ];
}

interface BudgetPart {
  readonly name: string;
  readonly seconds?: number;
  readonly mark: string;
  readonly holds: string;
}

function drawBudget(workload: Workload, colours: Colours): string[] {
  const { budget, settleSeconds, deadlineSeconds } = workload;
  const settle = settleSeconds === undefined ? 'settle' : `settle ${spellDuration(settleSeconds)}`;
  const spare = (name: string) => ` plus ${name === 'checkpoint' ? 'half of ' : ''}what the wait did not use`;
  const spell = (name: string, step?: Service['stop']) =>
    step ? `${name} ${spellDuration(step.timeoutSeconds)}${step.takesTimeLeft ? spare(name) : ''}` : [];
  const finish = [
    ...servicesOf(workload).flatMap((service) =>
      stepKeysOf({ of: 'service', phase: 'finish' }).flatMap((name) => spell(name, service[name])),
    ),
    ...stepKeysOf({ of: 'instance', phase: 'finish' }).flatMap((name) => spell(name, workload[name])),
  ];
  return draw(deadlineSeconds, [
    {
      name: 'work',
      seconds: budget.workSeconds,
      mark: colours.green('█'),
      holds: `deregister, ${settle}, ${workload.cluster ? 'empty the node' : 'stop admission, wait for idle'}`,
    },
    { name: 'finish', seconds: budget.finishSeconds, mark: colours.yellow('▒'), holds: finish.join(', ') },
    {
      name: 'volume',
      seconds: budget.releaseSeconds,
      mark: colours.magenta('▓'),
      holds: workload.volume?.snapshot ? 'snapshot, detach' : 'detach',
    },
    completion(budget, colours),
  ]);
}

function completion({ completeSeconds }: Budget, colours: Colours): BudgetPart {
  return { name: 'complete', seconds: completeSeconds, mark: colours.cyan('░'), holds: 'tell Auto Scaling' };
}

function drawLaunch({ launch, volume, setUp, cluster }: Workload, colours: Colours): string[] {
  if (!launch.always) return [];
  const { deadlineSeconds, defaultResult, budget } = launch;
  const work = [
    launch.onInstance && 'wait for the agent',
    volume && 'mount',
    setUp && 'set up',
    !cluster && 'start',
    'wait until ready',
  ];
  return [
    `launch: deadline ${spellDuration(deadlineSeconds)}, defaultResult ${defaultResult}`,
    ...draw(deadlineSeconds, [
      { name: 'work', seconds: budget.workSeconds, mark: colours.green('█'), holds: work.filter(Boolean).join(', ') },
      { name: 'finish', seconds: budget.finishSeconds, mark: colours.yellow('▒'), holds: 'end the last try' },
      {
        name: 'register',
        seconds: budget.releaseSeconds,
        mark: colours.magenta('▓'),
        holds: 'register, wait until healthy',
      },
      completion(budget, colours),
    ]),
  ];
}

function draw(deadlineSeconds: number, all: readonly BudgetPart[]): string[] {
  const parts = all.flatMap(({ seconds, ...part }) => (seconds ? { ...part, seconds } : []));
  // Each part gets one column, so that a short one still shows.
  const columns = (seconds: number) => 1 + Math.round(((BAR_COLUMNS - parts.length) * seconds) / deadlineSeconds);
  return [
    parts.map(({ mark, seconds }) => mark.repeat(columns(seconds))).join(''),
    ...parts.map(
      ({ mark, name, seconds, holds }) => `${mark} ${name.padEnd(8)} ${spellDuration(seconds).padStart(9)}  ${holds}`,
    ),
  ];
}

function describe(workload: Workload, colours: Colours): string {
  const { name, preset, deadlineSeconds, defaultResult, heartbeatTimeoutSeconds, maxHeartbeats } = workload;
  const { cluster, maxConcurrent } = workload;
  const usesAgent = workload.onInstance || workload.launch.onInstance;
  return [
    `${colours.bold(name)}: ${preset}${workload.platform ? ' on Windows' : ''}, deadline ${spellDuration(deadlineSeconds)}, defaultResult ${defaultResult}`,
    ...plannedProofs(workload).map(({ sentence }) => printable(sentence)),
    ...drawBudget(workload, colours),
    `heartbeatTimeout ${spellDuration(heartbeatTimeoutSeconds)}, maxHeartbeats ${maxHeartbeats}`,
    ...(cluster ? [`cluster ${cluster.name}, ${usesAgent ? 'needs the' : 'needs no'} SSM agent`] : []),
    ...(maxConcurrent ? [`maxConcurrent ${maxConcurrent}`] : []),
    ...drawLaunch(workload, colours),
    ...notesOn(workload).map((note) => `${colours.yellow('Note:')} ${note}`),
  ].join('\n  ');
}

export function run({ config, json }: { config: string; json?: boolean }): boolean {
  const { workloads } = readConfigFile(config);
  if (json) {
    printJson({
      workloads: Object.fromEntries(
        workloads.map((workload) => [
          workload.name,
          { ...workload, proofs: plannedProofs(workload), notes: notesOn(workload) },
        ]),
      ),
    });
  } else {
    const budgets = workloads.map((workload) => describe(workload, coloursFor(process.stdout)));
    process.stdout.write(`${[...budgets, `${printable(config)} is valid.`].join('\n\n')}\n`);
  }
  return true;
}
