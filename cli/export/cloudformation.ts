import { exportTemplate } from '../../infra/export/cloudformation';
import { DEFAULT_CODE_PREFIX } from '../../infra/export/synthesizer';
import { commandLine, local } from './command-line';
import type { Format } from './format';

const TEMPLATE = 'template.json';
const BUCKET = 'YOUR-BUCKET';

const aws = (...words: string[]) => commandLine('aws', ...words);

export const cloudFormation: Format = {
  export({ props, stackName, out }) {
    const { template, archives } = exportTemplate(props, stackName);
    return {
      files: { [TEMPLATE]: `${JSON.stringify(template, null, 1)}\n`, ...archives },
      advice: `To deploy, replace ${BUCKET} with an S3 bucket in the stack's Region, and run:`,
      commands: [
        aws('s3', 'cp', local(out, '.'), `s3://${BUCKET}/${DEFAULT_CODE_PREFIX}`, '--recursive'),
        aws(
          ...['cloudformation', 'deploy', '--stack-name', stackName, '--template-file', local(out, TEMPLATE)],
          ...['--s3-bucket', BUCKET, '--capabilities', 'CAPABILITY_NAMED_IAM'],
          ...['--parameter-overrides', `CodeBucket=${BUCKET}`],
        ),
      ],
    };
  },
  wrote: (path, read) =>
    path === TEMPLATE ? /"Description": ?"asg-drain: /.test(read()) : /^[a-z]+-[0-9a-f]{32}\.zip$/.test(path),
};
