import { DeleteDocumentCommand, SSMClient } from '@aws-sdk/client-ssm';
import { lazyClient, type ClientConfig } from './client';
import { tolerate } from './errors';

export function documentsApi(config: ClientConfig) {
  const client = lazyClient(SSMClient, 'ssm', config);
  return {
    async remove(name: string) {
      await client()
        .send(new DeleteDocumentCommand({ Name: name }))
        .catch(tolerate('InvalidDocument'));
    },
  };
}
