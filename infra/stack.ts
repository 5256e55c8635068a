import { CfnOutput, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { DEFAULT_REGISTRAR_NAME } from '../lambdas/core/names';
import { DrainCoordinator, type DrainCoordinatorProps } from './coordinator';

export const DEFAULT_STACK_NAME = 'AsgDrain';
export const STACK_DESCRIPTION = 'asg-drain: drains the instances of tagged Auto Scaling groups';

/** Gives an empty stack the coordinator and its outputs. */
export function addCoordinator(stack: Stack, props: DrainCoordinatorProps) {
  const registrarName = stack.node.id === DEFAULT_STACK_NAME ? DEFAULT_REGISTRAR_NAME : undefined;
  const coordinator = new DrainCoordinator(stack, 'Coordinator', { registrarName, ...props });
  new CfnOutput(stack, 'HookName', {
    description: 'The name of the lifecycle hook that attached groups get.',
    value: coordinator.hookName,
  });
  new CfnOutput(stack, 'AlarmTopicArn', {
    description: 'The SNS topic to which alarms go. Subscribe your on-call team to it.',
    value: coordinator.alarmTopic.topicArn,
  });
  new CfnOutput(stack, 'RegistrarName', {
    description: 'The Lambda function that teams call to declare their own workloads.',
    value: coordinator.registrarName,
  });
  new CfnOutput(stack, 'TableName', {
    description: 'The DynamoDB table that holds a record of each drain and launch.',
    value: coordinator.table.tableName,
  });
  new CfnOutput(stack, 'StateMachineArn', {
    description: 'The state machine that runs each drain and launch.',
    value: coordinator.stateMachine.stateMachineArn,
  });
}

/** The stack that `cdk deploy` makes from asg-drain.yaml. */
export class DrainStack extends Stack {
  constructor(scope: Construct, name: string, props: DrainCoordinatorProps) {
    super(scope, name, { description: STACK_DESCRIPTION });
    addCoordinator(this, props);
  }
}
