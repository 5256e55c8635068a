import { advice, type Check } from '../../troubleshooting/check';
import type { Site } from '../site';

export const deletionProtection: Check<Site> = {
  name: 'deletion-protection',
  run({ group }) {
    if (group.hasDeletionProtection) return [];
    return advice(
      'The group has no deletion protection. A forced deletion skips the hook, so its instances would be terminated without a drain.',
      "Set the group's DeletionProtection to prevent-force-deletion. An empty group can still be deleted.",
    );
  },
};
