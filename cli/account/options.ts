import { ResourceGroupsTaggingAPIClient } from '@aws-sdk/client-resource-groups-tagging-api';

export interface AccountOptions {
  readonly profile?: string;
  readonly region?: string;
  readonly stack?: string;
  readonly json?: boolean;
}

// The SDK warns at length when --profile wins over keys in the environment, as it should.
const ignore = () => undefined;
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Resolves Region and credentials once, so that a credential process does not run for every client. */
export async function configFor({ profile, region }: AccountOptions) {
  // The AWS CLI reads AWS_DEFAULT_REGION, and the SDK does not.
  region ??= process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined;
  const { config } = new ResourceGroupsTaggingAPIClient({ profile, region, logger: SILENT });
  return { profile, region: await config.region(), credentials: config.credentials };
}
