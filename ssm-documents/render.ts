import { createHash } from 'node:crypto';
import { ORDERS_PARAMETER, ORDERS_PATTERN } from '../lambdas/core/protocol';
import type { Workload } from '../lambdas/core/workload';
import { renderLibrary } from './library';
import { quote } from './shell-text';
import { stepsOf } from './steps';

export { MAX_SLICE_SECONDS, stepNames } from './steps';

export interface DocumentContent {
  readonly schemaVersion: '2.2';
  readonly description: string;
  readonly parameters: Record<string, { type: 'String'; description: string; allowedPattern: string }>;
  readonly mainSteps: readonly {
    readonly action: 'aws:runShellScript';
    readonly name: string;
    readonly precondition: { readonly StringEquals: readonly ['platformType', 'Linux'] };
    readonly inputs: { readonly timeoutSeconds: number; readonly runCommand: readonly string[] };
  }[];
}

/** SSM counts a command's parameters as part of its document. */
const MAX_DOCUMENT_BYTES = 64 * 1024;
/** Fifty of the longest order that the pattern allows. */
const MAX_ORDERS_BYTES = 50 * 116;

/** The SSM document that drains one workload. */
export function renderDocument(workload: Workload): DocumentContent {
  const library = renderLibrary(workload);
  // Commands from before and after a deployment may run at once, and each needs its own library.
  const digest = createHash('sha256').update(library).digest('hex').slice(0, 16);
  const preamble = [
    '#!/bin/sh',
    `orders='{{ ${ORDERS_PARAMETER} }}'`,
    'state_root=${ASG_DRAIN_DIR:-/run/asg-drain}',
    `library_file=$state_root/library-${digest}.sh`,
  ];
  const body = (name: string, file: string) =>
    name === 'Prepare'
      ? [...`library=${quote(library)}`.split('\n'), 'eval "$library"', 'prepare']
      : ['[ -e "$library_file" ] || exit 0', '. "$library_file"', `run_step ${name} step_${file.replaceAll('-', '_')}`];

  const document: DocumentContent = {
    schemaVersion: '2.2',
    description: `Drains an instance of the workload ${workload.name}. Sent by asg-drain.`,
    parameters: {
      [ORDERS_PARAMETER]: {
        type: 'String',
        description: 'For each instance: its drain, fencing number, mode and deadlines.',
        allowedPattern: ORDERS_PATTERN,
      },
    },
    mainSteps: stepsOf(workload).map(({ name, file, timeoutSeconds }) => ({
      action: 'aws:runShellScript',
      name,
      precondition: { StringEquals: ['platformType', 'Linux'] },
      inputs: { timeoutSeconds, runCommand: [...preamble, ...body(name, file)] },
    })),
  };
  assertFits(workload, document);
  return document;
}

function assertFits({ name }: Workload, document: DocumentContent): void {
  const bytes = Buffer.byteLength(JSON.stringify(document)) + MAX_ORDERS_BYTES;
  if (bytes > MAX_DOCUMENT_BYTES) {
    throw new Error(
      `${name}: its SSM document would take ${bytes} bytes with its parameters, but SSM allows 64 KB. ` +
        'Move the longest `run` commands into scripts on the instance, or list fewer services.',
    );
  }
}
