// Handles one SQS message under scale-in protection, and prints what it saw. With OWN_CLIENTS it passes its own clients.
const { drainable } = require(process.env.LIBRARY);

const sdks = process.env.OWN_CLIENTS && [require('@aws-sdk/client-sqs'), require('@aws-sdk/client-auto-scaling')];
const clients = sdks ? [new sdks[0].SQSClient({ useQueueUrlAsEndpoint: false }), new sdks[1].AutoScalingClient()] : [];

const drain = drainable({ controlPort: 0, log() {} });
const protection = drain.protection({ instanceId: process.env.INSTANCE_ID, client: clients[1] });
const handled = new Promise((resolve) => {
  const options = { queueUrl: process.env.QUEUE_URL, waitSeconds: 1, client: clients[0] };
  drain.consume(options, ({ Body }) => protection.hold(() => resolve(Body)));
});

handled.then(async (body) => {
  const { clean } = await drain.stop();
  const loaded = (pattern) => Object.keys(require.cache).some((path) => pattern.test(path));
  console.log(JSON.stringify({ body, clean, bundledSdk: loaded(/bundled-sdk/), cdk: loaded(/aws-cdk|constructs/) }));
});
