/** The scripts of each operating system. */
import { type Platform, platformOf, type Policy } from '../lambdas/core/workload';
import * as linux from './linux';
import { renderSurvey } from './linux/survey';
import * as windows from './windows';

export const PLATFORMS = {
  linux: { ...linux, renderSurvey, action: 'aws:runShellScript', surveyDocument: 'AWS-RunShellScript' },
  windows: { ...windows, action: 'aws:runPowerShellScript', surveyDocument: 'AWS-RunPowerShellScript' },
} as const satisfies Record<Platform, object>;

export const scriptsOf = (workload: Pick<Policy, 'platform'>) => PLATFORMS[platformOf(workload)];
