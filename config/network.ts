/** The top-level key `network`. See schema.ts for what becomes of its doc comments. */
import { z } from 'zod';
import { reference, Refusal } from './values';

const ids = (prefix: string, kind: string, most: number) => {
  const refusal = new Refusal(`is not the id of a ${kind}`, `Use its id, such as ${prefix}-0a1b2c3d4e5f67890.`);
  return z
    .array(reference(new RegExp(`^${prefix}-[0-9a-f]+$`), refusal))
    .min(1)
    .max(most)
    .readonly();
};

export const networkKeys = {
  /**
   * Up to 16 ids of private subnets for the function that runs drains. They must reach both the cluster's API and AWS's
   * APIs.
   */
  subnets: ids('subnet', 'subnet', 16),
  /**
   * Up to 5 ids of security groups for the function that runs drains. The cluster's API must admit one of them on port
   * 443.
   */
  securityGroups: ids('sg', 'security group', 5),
};

export const networkSchema = z.strictObject(networkKeys);
export type Network = z.output<typeof networkSchema>;
