/**
 * Chooses the SDK. A client may not understand the commands of another release, so an app that passes its own client
 * gets commands from its own SDK. Any other app gets the bundled copy, and needs no SDK installed.
 *
 * Each `require` stands directly in a `try`, since only then does an app's bundler accept that the package is absent.
 */
/* eslint-disable @typescript-eslint/no-require-imports */
import type * as AutoScaling from '@aws-sdk/client-auto-scaling';
import type * as Sqs from '@aws-sdk/client-sqs';
import type { SdkClient } from './sdk-types';

export async function sqsSdk(appsClient?: SdkClient) {
  try {
    if (appsClient) return require('@aws-sdk/client-sqs') as typeof Sqs;
  } catch {
    // The app's SDK cannot be found from here.
  }
  return import('./bundled-sdk.js');
}

export async function autoScalingSdk(appsClient?: SdkClient) {
  try {
    if (appsClient) return require('@aws-sdk/client-auto-scaling') as typeof AutoScaling;
  } catch {
    // The app's SDK cannot be found from here.
  }
  return import('./bundled-sdk.js');
}
