/** Asks one instance what it runs. No coordinator is deployed yet, so this uses AWS's own document. */
import { SendCommandCommand, SSMClient } from '@aws-sdk/client-ssm';
import { lazyClient } from '../lambdas/aws/client';
import { type Platform, PLATFORM_TYPES } from '../lambdas/core/workload';
import { SURVEY_NUMBER } from '../ssm-documents/inspection';
import { PLATFORMS } from '../ssm-documents/platforms';
import type { Account } from './account';
import { plain } from './account/errors';
import { ANSWER_MS, awaitInspections, type Inspected } from './doctor/inspect';

export type Surveyed = Partial<Inspected>;

/** `serving` holds up to 50 instances in service. It never throws, since a proposal can do without. */
export async function surveyOne(
  { commands, config }: Pick<Account, 'commands' | 'config'>,
  serving: string[],
  platform: Platform,
): Promise<Surveyed> {
  if (serving.length === 0) return { failure: 'No instance is in service.' };
  const system = PLATFORM_TYPES[platform];
  const { surveyDocument, renderSurvey } = PLATFORMS[platform];
  try {
    const agents = await commands.agents(serving);
    const instanceId = agents.find(
      ({ PingStatus, PlatformType }) => PingStatus === 'Online' && PlatformType === system,
    )?.InstanceId;
    if (!instanceId) return { failure: `No ${system} instance in service has an SSM agent that is online.` };
    process.stderr.write(`Reading the units and listeners of ${instanceId}, with a script that changes nothing.\n`);
    const seconds = ANSWER_MS / 1000;
    const { Command } = await lazyClient(SSMClient, 'ssm', config)().send(
      new SendCommandCommand({
        DocumentName: surveyDocument,
        InstanceIds: [instanceId],
        Parameters: { commands: [renderSurvey()], executionTimeout: [String(seconds)] },
        TimeoutSeconds: seconds,
        Comment: 'asg-drain init: reads units and listeners',
      }),
    );
    if (!Command?.CommandId) return { failure: 'SSM gave no command id.' };
    return (await awaitInspections(commands, Command.CommandId, [instanceId], SURVEY_NUMBER))[0]!;
  } catch (error) {
    return { failure: plain(error as Error).message };
  }
}
