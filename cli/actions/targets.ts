import { InvalidArgumentError } from 'commander';
import type { Account } from '../account';

export async function groupNamed({ groups, region }: Account, name: string) {
  const group = await groups.named(name);
  if (!group)
    throw new InvalidArgumentError(
      `${region} has no Auto Scaling group named ${name}. Check the name, --region and --profile.`,
    );
  return group;
}

export async function memberNamed({ groups, region }: Account, instanceId: string) {
  const member = await groups.membership(instanceId);
  if (!member)
    throw new InvalidArgumentError(
      `${instanceId} is in no Auto Scaling group of ${region}. Check the id, --region and --profile.`,
    );
  return member;
}
