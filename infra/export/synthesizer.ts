import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { Aws, CfnCondition, CfnParameter, Fn, StackSynthesizer } from 'aws-cdk-lib';
import type { FileAssetLocation, FileAssetSource, ISynthesisSession } from 'aws-cdk-lib';
import { archiveOf } from './archive';

const REGION_MARK = '{region}';
export const DEFAULT_CODE_PREFIX = 'asg-drain/';

/** Takes the code from a bucket that parameters name, so that the stack needs no CDK bootstrap. */
export class BucketSynthesizer extends StackSynthesizer {
  /** By file name. */
  readonly archives: Record<string, Uint8Array> = {};
  private place?: { bucketName: string; prefix: string };

  addFileAsset({ fileName: folder = '' }: FileAssetSource): FileAssetLocation {
    const archive = archiveOf(folder);
    const name = `${basename(folder)}-${createHash('sha256').update(archive).digest('hex').slice(0, 32)}.zip`;
    this.archives[name] = archive;
    const { bucketName, prefix } = (this.place ??= this.declarePlace());
    const objectKey = prefix + name;
    return {
      bucketName,
      objectKey,
      s3ObjectUrl: `s3://${bucketName}/${objectKey}`,
      httpUrl: `https://s3.${Aws.REGION}.${Aws.URL_SUFFIX}/${bucketName}/${objectKey}`,
    };
  }

  addDockerImageAsset(): never {
    throw new Error('An exported template cannot hold a container image.');
  }

  synthesize(session: ISynthesisSession): void {
    this.synthesizeTemplate(session);
    this.emitArtifact(session);
  }

  private declarePlace() {
    const stack = this.boundStack;
    const bucket = new CfnParameter(stack, 'CodeBucket', {
      description: `The S3 bucket that holds the exported zip files, in the stack's Region. ${REGION_MARK} in the name is replaced with that Region.`,
      allowedPattern: '[a-z0-9.-]*(\\{region\\})?[a-z0-9.-]*',
      minLength: 3,
      constraintDescription: `must be the name of a bucket, with ${REGION_MARK} at most once`,
    }).valueAsString;
    const prefix = new CfnParameter(stack, 'CodePrefix', {
      description: 'The S3 key prefix under which the exported zip files were uploaded.',
      default: DEFAULT_CODE_PREFIX,
      allowedPattern: '([^/].*/)?',
      constraintDescription: 'must be empty, or end with / and not start with it',
    }).valueAsString;

    // Fn::Join takes only a fixed delimiter, so the name is put together from its two halves.
    const [before, after] = Fn.split(REGION_MARK, bucket + REGION_MARK, 2);
    const isRegional = new CfnCondition(stack, 'CodeBucketIsRegional', {
      expression: Fn.conditionNot(Fn.conditionEquals(before, bucket)),
    });
    const bucketName = Fn.conditionIf(isRegional.logicalId, `${before}${Aws.REGION}${after}`, bucket).toString();
    return { bucketName, prefix };
  }
}
