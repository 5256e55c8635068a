/** A configuration with every key of a workload, and every key that gives the coordinator more permissions. */
const ONE_SERVICE = {
  preset: 'http',
  service: 'api',
  port: 8080,
  drainable: 9902,
  deadline: '3h',
  defaultResult: 'retain',
  heartbeatTimeout: '1h',
  maxHeartbeats: 10,
  settle: '45s',
  targetGroups: ['arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/0123456789abcdef'],
  classicLoadBalancers: ['web'],
  cloudMapServices: ['srv-0123456789abcdef'],
  alertTopic: 'arn:aws:sns:us-east-1:123456789012:api',
  versionTag: 'Release',
  version: { get: '/info', field: 'build.version' },
  markDraining: { signal: 'USR1' },
  stopAdmission: { post: '/drain', https: true, headerFiles: { Authorization: '/etc/api/token' } },
  activeWork: { get: '/metrics', metric: 'in_flight{handler="api"}' },
  exitsWhenDrained: true,
  stallLimit: '20m',
  lastCall: { post: '/last-call', before: '5m' },
  items: { get: '/items', socket: '/run/api.sock' },
  checkpoint: { run: 'cp "${STATE}" /var/backups/', user: 'api', timeout: '1m' },
  stop: { timeout: '45s' },
  afterStop: { run: 'api unregister' },
  flushLogs: { run: 'journalctl --sync' },
  consul: { tokenFile: '/etc/consul.d/token' },
  fluentBit: {},
  cloudWatchAgent: { files: ['/var/log/api/*.log'] },
};

/** With the keys that cannot stand beside those above. */
const OTHER_WORKLOADS = {
  broker: {
    preset: 'stateful',
    service: 'broker',
    safeToStop: { run: 'broker in-sync' },
    stepDown: { run: 'broker step-down' },
    stopWrites: { signal: 'USR1' },
    releaseLock: { run: 'broker unlock' },
    volume: { mount: '/data', options: 'noatime', snapshot: true, otherZone: 'restore', timeout: '2m' },
    launch: { deadline: '20m', setUp: [{ run: 'broker configure' }], ready: { run: 'broker ready' } },
    rebalance: 'replace',
    maintenance: 'ignore',
    breaker: { after: 2, pauseScaleIn: true },
  },
  tasks: {
    preset: 'ecs',
    cluster: 'shop',
    maxConcurrent: 2,
    waitFor: ['family:batch'],
    stopLast: ['family:logs'],
    leave: ['family:agent'],
  },
  pods: { preset: 'eks', cluster: 'shop', accessEntry: true },
  chat: { service: 'chat', connections: { silence: '2m', sessionLimit: '5m', ignore: ['10.0.4.0/24'] } },
  site: { platform: 'windows', service: 'WAS', port: 80, afterStop: { run: 'Write-Output "${env:TEMP}"' } },
  docker: { container: 'api', activeWork: 'exit', preset: 'queue-worker' },
  several: {
    services: [
      { service: 'nginx', port: 80 },
      { preset: 'batch', service: 'worker@*' },
    ],
  },
};

const NETWORK = { subnets: ['subnet-0123456789abcdef0'], securityGroups: ['sg-0123456789abcdef0'] };

export const EVERY_KEY = { workloads: { api: ONE_SERVICE, ...OTHER_WORKLOADS }, network: NETWORK };
