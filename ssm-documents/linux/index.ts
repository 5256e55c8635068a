/** Whole scripts for Linux: a command of each document, and the drain that a person runs by hand. */
import { gzipSync, strToU8 } from 'fflate';
import { formatParameters, ORDERS_PARAMETER, SENT_AT_PARAMETER, VOLUME_PARAMETER } from '../../lambdas/core/protocol';
import type { CommandParameters } from '../../lambdas/core/protocol';
import { servicesOf, type Workload } from '../../lambdas/core/workload';
import { type Library, startingPart } from './assemble';
import { renderDrainLibrary } from './drain-library';
import { renderLaunchLibrary } from './launch-library';
import { variables } from './parts';

const COORDINATOR_REPORT = { files: ['reports/coordinator'] };

export function renderDrainCommand(workload: Workload): string {
  return renderCommand(renderDrainLibrary(workload, [COORDINATOR_REPORT]), []);
}

export function renderLaunchCommand(workload: Workload): string {
  const volume = workload.volume ? [`volume='{{ ${VOLUME_PARAMETER} }}'`] : [];
  return renderCommand(renderLaunchLibrary(workload, [COORDINATOR_REPORT]), volume);
}

function renderCommand({ settings, functions }: Library, parameters: readonly string[]): string {
  return [
    '#!/bin/sh',
    `orders='{{ ${ORDERS_PARAMETER} }}'`,
    `sent_at='{{ ${SENT_AT_PARAMETER} }}'`,
    ...parameters,
    settings,
    compress(functions),
    'run_command',
  ].join('\n');
}

/** Workloads with the same features have the same functions, and compressing them is most of a rendering's time. */
const compressed = new Map<string, string>();

/**
 * In plain text our functions would leave no room for the user's commands in a document's 64 KB.
 * Node's own zlib may give other bytes on another machine, which would replace the document at each deploy.
 */
function compress(shell: string): string {
  if (!compressed.has(shell)) {
    const withoutLintDirectives = shell.replace(/^# shellcheck .*\n/gm, '');
    compressed.set(shell, Buffer.from(gzipSync(strToU8(withoutLintDirectives), { mtime: 0 })).toString('base64'));
  }
  return `functions=$(echo ${compressed.get(shell)!} | base64 -d | gzip -d) || exit 1\neval "$functions"`;
}

/** `summary` is shown before the person is asked. The order's times count from 0. */
export function renderScript(workload: Workload, order: CommandParameters, summary: string): string {
  const { settings, functions } = renderDrainLibrary(workload, [
    variables(
      { summary, AWS_SSM_INSTANCE_ID: order.instanceId, orders: formatParameters([order]), sent_at: 0 },
      'reports/person',
      'library/script',
    ),
    ...servicesOf(workload).map(startingPart),
  ]);
  return [
    '#!/bin/sh',
    `# Drains the workload ${workload.name} on this host, as asg-drain would. Run it as root: sh FILE [--yes]`,
    settings,
    functions,
    'run_script "$@"\n',
  ].join('\n');
}
