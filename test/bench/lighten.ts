/** Spares a run of thousands of drains the CPU time and memory that change nothing on the virtual clock. */
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';

/** Most calls are DynamoDB's. They still go through the gateway, but not through the SDK's middleware. */
async function sendDirectly(this: any, command) {
  const headers = { 'x-amz-target': `DynamoDB_20120810.${command.constructor.name.replace(/Command$/, '')}` };
  const { response } = await this.config.requestHandler.handle({ headers, body: JSON.stringify(command.input) });
  const output = JSON.parse(response.body);
  if (response.statusCode !== 200) throw Object.assign(new Error(output.message), { name: output.__type });
  return output;
}

/** Only for a run without faults, in which no call to the table is retried or runs out of time. */
export async function lightened(cloud, story) {
  cloud.on('log', () => cloud.logs.pop());
  cloud.on('call', (call) => Object.assign(call, { input: {}, access: [] }));
  const { timeout } = AbortSignal;
  AbortSignal.timeout = () => undefined;
  DynamoDBClient.prototype.send = sendDirectly;
  try {
    return await story();
  } finally {
    AbortSignal.timeout = timeout;
    delete DynamoDBClient.prototype.send;
  }
}
