// Draws the workflow in docs/internals/design.md from the state machine's definition.
// With --check it writes nothing, and fails if the picture is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { Stack } from 'aws-cdk-lib';
import { Function } from 'aws-cdk-lib/aws-lambda';
import { StateGraph } from 'aws-cdk-lib/aws-stepfunctions';
import { defineWorkflow } from '../dist/infra/workflow.js';

const MANUAL = 'docs/internals/design.md';

const stack = new Stack();
const { startState } = defineWorkflow(stack, Function.fromFunctionName(stack, 'Steps', 'steps'), Infinity);
const { States: states } = stack.resolve(new StateGraph(startState, 'workflow').toGraphJson());

const targetsOf = (name) => states[states[name].Next]?.Choices?.map(({ Next }) => Next) ?? [];
const stages = Object.keys(states).filter((name) => targetsOf(name).length > 0);
const isWaitOf = (stage) => (name) => states[name].Next === stage;

/** A stage can also lead to each stage after the next. Those edges are left out, and so are those for errors. */
function edgesOf(stage) {
  const wait = targetsOf(stage).find(isWaitOf(stage));
  const onward = targetsOf(stage).filter((name) => name !== wait && name !== stage);
  const stageAt = (name) => (stages.includes(name) ? name : states[name].Next);
  const follows = (name) => onward.some((other) => name !== other && reaches(stageAt(other), name));
  return [
    `${stage} <-.-> ${wait}([${wait}])`,
    ...onward.filter((name) => !follows(name)).map((name) => `${stage} --> ${name}`),
  ];
}

const reaches = (stage, name) => stage !== undefined && targetsOf(stage).includes(name);

const picture = ['```mermaid', 'flowchart TD', ...stages.flatMap(edgesOf).map((edge) => `  ${edge}`), '```'].join('\n');
const manual = readFileSync(MANUAL, 'utf8');
const redrawn = manual.replace(/(?<=<!-- picture: npm run picture -->\n\n)```mermaid[^`]*```/, picture);
if (!process.argv.includes('--check')) {
  writeFileSync(MANUAL, redrawn);
} else if (!manual.includes(picture)) {
  console.error(`${MANUAL} is out of date. Run: npm run picture`);
  process.exitCode = 1;
}
