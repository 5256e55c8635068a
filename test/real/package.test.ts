import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { strFromU8, unzipSync } from 'fflate';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { onFirstUse } from '../../lambdas/aws/client';
import { LocalCloud } from '../../rehearsal/cloud';
import { machine } from '../cloud/support';
import { read, readPage } from '../docs/pages';
import { folderWith } from '../support/cli';
import { nodeFolder, OLDEST_NODE, RECOMMENDED_NODE } from './support/nodes';
import { run } from './support/programs';
import { filesIn, gitUrl, pack, userProject, usersEnvironment } from './support/user-project';

const manifest = JSON.parse(read('package.json'));
const locked = JSON.parse(read('package-lock.json')).packages;
const CDK = ['aws-cdk-lib', 'constructs'];
const NOTICES = 'THIRD-PARTY-NOTICES.txt';
const MB = 1_000_000;
const INSTALL_TIMEOUT_MS = 600_000;

const packed = onFirstUse(pack);
const tarballOf = async (name) => join(await packed(), `${name}-${manifest.version}.tgz`);

/** An app that imports drainable as `library`. */
const appFiles = (library) => ({
  'worker.js': read('test/real/apps/programs/protected-worker.js'),
  'types.mts': `import { drainable, type Message } from '${library}';
    drainable().consume({ queueUrl: '' }, (message: Message) => message.Body?.length);
    // @ts-expect-error The types are not any.
    drainable({ controlPort: 'one' });`,
});

/** Runs worker.js against the local cloud, and resolves to what it printed. */
async function handlesOneMessage(project, env) {
  const cloud = new LocalCloud();
  try {
    const queue = cloud.sqs.addQueue('jobs');
    queue.send('a job');
    const instance = cloud.addInstance({ group: cloud.addGroup({ name: 'workers' }), machine: machine() });
    const places = { AWS_ENDPOINT_URL: await cloud.listen(), QUEUE_URL: queue.url, INSTANCE_ID: instance.id };
    const { stdout, stderr } = await project.succeeds('node', ['worker.js'], { ...places, ...env });
    expect(queue.messages.size).toBe(0);
    expect(cloud.calls.map(({ action }) => action)).toContain('SetInstanceProtection');
    expect(JSON.parse(stdout)).toMatchObject({ body: 'a job', clean: true, cdk: false });
    return { ...JSON.parse(stdout), stderr };
  } finally {
    await cloud.close();
  }
}

function expectNoticesOf(names: string[], notices: string) {
  for (const name of names) {
    const { version, license } = locked[`node_modules/${name}`];
    expect(notices).toContain(`\n${name} ${version} (${license})\n`);
    const file = filesIn(join(PACKAGE_ROOT, 'node_modules', name)).find((path) => /^licen[cs]e/i.test(path));
    if (file) expect(notices).toContain(read(`node_modules/${name}/${file}`).trim());
  }
  expect(notices).not.toMatch(/GPL|General Public/);
}

/** The install has added the one package `name`, which is plain JavaScript and about which npm had nothing to say. */
function expectLightInstall(project, added, name, limitBytes) {
  process.stderr.write(`${name} adds ${(added.bytes / MB).toFixed(2)} MB on the disk.\n`);
  expect(added.bytes).toBeLessThan(limitBytes);
  expect(Object.keys(added.packages)).toEqual([`node_modules/${name}`]);
  expect(added.packages[`node_modules/${name}`]).not.toHaveProperty('hasInstallScript');
  expect(filesIn(join(project.cwd, 'node_modules', name)).filter((path) => /\.(node|gyp)$/.test(path))).toEqual([]);
  expect(added.stderr).not.toMatch(/EBADENGINE|deprecated/);
}

describe.each([
  ['a tarball', OLDEST_NODE, () => tarballOf(manifest.name), 'cloudformation'],
  ['a git URL', RECOMMENDED_NODE, gitUrl, 'terraform'],
])('asg-drain, installed from %s on Node %s', (_, release, source, format) => {
  const node = nodeFolder(release);
  const project = userProject(node, {
    ...appFiles('asg-drain/drainable'),
    'asg-drain.yaml': readPage('README.md').samples('yaml')[0],
    'app.ts': readPage('docs/operate/deploy-cdk.md').samples('ts')[0],
    'props.ts': `import type { WorkloadProps } from 'asg-drain';
      // @ts-expect-error The types are not any.
      export const props: WorkloadProps = { service: 'api', preset: 'unheard-of' };`,
  });
  const installed = join(project.cwd, 'node_modules', manifest.name);
  const shipped = (path) => readFileSync(join(installed, path), 'utf8');

  async function cli(...args) {
    const { stdout, stderr } = await project.succeeds('npx', ['--no', 'asg-drain', ...args, '--json']);
    expect(stderr).not.toMatch(/Warning:/);
    return JSON.parse(stdout);
  }

  let added;
  beforeAll(async () => {
    await project.install(...CDK.map((name) => `${name}@${locked[`node_modules/${name}`].version}`));
    added = await project.install(await source());
  }, INSTALL_TIMEOUT_MS);

  test('it adds one package of under 25 MB to the CDK, with no native addon, install script or engine warning', () => {
    expectLightInstall(project, added, manifest.name, 25 * MB);
  });

  test("the manual's CDK app type-checks, and synthesizes with neither Docker nor esbuild", async () => {
    await project.typeCheck('app.ts', 'props.ts', 'types.mts');
    await project.succeeds(join(node, 'node'), ['app.js'], { PATH: folderWith(), CDK_OUTDIR: 'out' });
    const { Resources } = JSON.parse(readFileSync(join(project.cwd, 'out/Drain.template.json'), 'utf8'));
    expect(Object.values(Resources)).toContainEqual(
      expect.objectContaining({ Type: 'AWS::StepFunctions::StateMachine' }),
    );
  });

  test("check reads the README's configuration", async () => {
    expect(Object.keys((await cli('check')).workloads)).not.toEqual([]);
  });

  test(`export ${format} writes each function's code with its licence notices`, async () => {
    await cli('export', format, '--out', 'exported');
    const archives = filesIn(join(project.cwd, 'exported')).filter((path) => path.endsWith('.zip'));
    expect(archives).toHaveLength(3);
    for (const path of archives) {
      const files = unzipSync(readFileSync(join(project.cwd, 'exported', path)));
      expect(Object.keys(files)).toContain('index.js');
      expectNoticesOf(['@aws-sdk/client-dynamodb', '@smithy/core', 'p-retry'], strFromU8(files[NOTICES]));
    }
  });

  test('a rehearsal loses nothing', async () => {
    expect(await cli('rehearse')).toMatchObject({ requests: { failed: 0 }, drains: [{ outcome: 'drained' }] });
  });

  test('asg-drain/drainable consumes from SQS with no SDK installed, and no warning', async () => {
    expect(await handlesOneMessage(project, { LIBRARY: 'asg-drain/drainable' })).toMatchObject({ stderr: '' });
  });

  test('its code imports no package but its peers', () => {
    const imported = filesIn(installed)
      .filter((path) => /^dist\/(?!bundles).*\.js$/.test(path))
      // An error message of the SDK's quotes a call, in brackets.
      .flatMap((path) => [...shipped(path).matchAll(/(?<!\[)require\("((?:@[^/]+\/)?[^."/][^"/]*)/g)])
      .map(([, name]) => name)
      .filter((name) => !isBuiltin(name));
    expect([...new Set(imported)].sort()).toEqual(Object.keys(manifest.peerDependencies).sort());
  });

  test('each library that is bundled for the command has its licence notice', () => {
    // esbuild names the source of each piece of code in a comment.
    const bundled = filesIn(installed)
      .filter((path) => /^dist\/vendor\/[^@].*\.js$/.test(path))
      .flatMap((path) => [...shipped(path).matchAll(/^\/\/ .*?node_modules\/((?:@[^/]+\/)?[^/]+)\/(?!node_modules)/gm)])
      .map(([, name]) => name)
      .filter((name) => locked[`node_modules/${name}`]);
    expect(bundled).toEqual(expect.arrayContaining(['commander', 'dynalite', 'memory-level', 'zod']));
    const notices = shipped(`dist/vendor/${NOTICES}`);
    expect([...new Set(bundled)].filter((name) => !notices.includes(`\n${name} `))).toEqual([]);
    expectNoticesOf(['@aws-sdk/client-ec2', '@sinonjs/fake-timers', 'dynalite', 'zod'], notices);
  });

  test('it holds its licence and every script for an instance, and nothing that a build or a test left behind', () => {
    const hasSource = (path) => existsSync(join(PACKAGE_ROOT, path.replace(/^dist\/(.*)\.(js|d\.ts)$/, '$1.ts')));
    const isIgnored = /(^|\/)(test|target|cdk\.out|coverage|\.cache)\/|\.(tgz|map|tsbuildinfo)$/;
    const leftovers = filesIn(installed).filter(
      (path) => isIgnored.test(path) || !(hasSource(path) || /^dist\/(bundles|vendor|drainable)\//.test(path)),
    );
    expect(leftovers).toEqual([]);
    const scripts = filesIn(join(PACKAGE_ROOT, 'ssm-documents'))
      .filter((path) => !/\.ts$|\/\./.test(path))
      .flatMap((path) => [`ssm-documents/${path}`, `dist/bundles/registrar/ssm-documents/${path}`]);
    expect(filesIn(installed)).toEqual(
      expect.arrayContaining(['LICENSE', 'CHANGELOG.md', 'asg-drain.schema.json', ...scripts]),
    );
  });
});

describe.each([OLDEST_NODE, RECOMMENDED_NODE])('drainable, installed alone on Node %s', (release) => {
  const project = userProject(nodeFolder(release), {
    ...appFiles('drainable'),
    'app.js': "require('drainable').drainable();",
  });

  let added;
  beforeAll(async () => {
    added = await project.install(await tarballOf('drainable'));
  }, INSTALL_TIMEOUT_MS);

  test('it is one package of under 1 MB, with its licence and notices', () => {
    expectLightInstall(project, added, 'drainable', MB);
    const shipped = (path) => readFileSync(join(project.cwd, 'node_modules/drainable', path), 'utf8');
    expect(shipped('LICENSE')).toBe(read('LICENSE'));
    expectNoticesOf(['@aws-sdk/client-auto-scaling', '@aws-sdk/client-sqs', 'p-retry'], shipped(NOTICES));
  });

  test('ESM and CommonJS get the same module', async () => {
    const script = `import { drainable } from 'drainable';
      import { createRequire } from 'node:module';
      console.log(createRequire(process.cwd() + '/')('drainable').drainable === drainable);`;
    expect((await project.succeeds('node', ['--input-type=module', '-e', script])).stdout).toBe('true\n');
  });

  test('it consumes from SQS with no SDK installed, and no warning', async () => {
    expect(await handlesOneMessage(project, { LIBRARY: 'drainable' })).toMatchObject({ bundledSdk: true, stderr: '' });
  });

  test("an app's bundler does not miss the SDK", () => {
    const options = { entryPoints: ['app.js'], absWorkingDir: project.cwd, bundle: true, write: false };
    expect(buildSync({ ...options, platform: 'node' }).warnings).toEqual([]);
  });
});

describe('drainable, beside an SDK or without', () => {
  const project = userProject(nodeFolder(RECOMMENDED_NODE), {
    ...appFiles('drainable'),
    'with-sdk.mts': `import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
      import { SQSClient, type Message } from '@aws-sdk/client-sqs';
      import { drainable } from 'drainable';
      drainable().consume({ queueUrl: '', client: new SQSClient() }, (message: Message) => message.Body);
      drainable().protection({ instanceId: '', client: new AutoScalingClient() });`,
  });
  beforeAll(async () => project.install(await tarballOf('drainable')), INSTALL_TIMEOUT_MS);

  test("its types need no SDK, and accept the SDK's clients, whose own commands it then sends", async () => {
    await project.typeCheck('types.mts');
    symlinkSync(join(PACKAGE_ROOT, 'node_modules/@aws-sdk'), join(project.cwd, 'node_modules/@aws-sdk'));
    await project.typeCheck('with-sdk.mts');
    const seen = await handlesOneMessage(project, { LIBRARY: 'drainable', OWN_CLIENTS: 'true' });
    expect(seen).toMatchObject({ bundledSdk: false });
  });
});

test('the build refuses to bundle a package under the AGPL', async () => {
  const script = `import { createRequire } from 'node:module';
    import { build } from 'esbuild';
    import { bundled } from './scripts/build/common.mjs';
    import { noticesFor } from './scripts/build/notices.mjs';
    const entryPoints = { index: createRequire(process.cwd() + '/').resolve('@cloud-copilot/iam-simulate') };
    noticesFor('out', [await build({ ...bundled, entryPoints, outdir: 'out', packages: 'external' })]);`;
  expect(await run(process.execPath, ['--input-type=module', '-e', script], { cwd: PACKAGE_ROOT })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('may not be bundled: its licence is AGPL'),
  });
});

test('the lock file names no registry, and no deprecated package', () => {
  expect(Object.keys(locked).filter((path) => locked[path].resolved || locked[path].deprecated)).toEqual([]);
});

test('setup fails when the install does', async () => {
  const cwd = folderWith({ 'package.json': read('package.json'), 'package-lock.json': 'broken' });
  mkdirSync(join(cwd, 'node_modules'));
  mkdirSync(join(cwd, 'scripts'));
  writeFileSync(join(cwd, 'scripts/setup.mjs'), read('scripts/setup.mjs'));
  writeFileSync(join(cwd, 'scripts/build.mjs'), '');
  expect(await run('npm', ['run', 'setup'], { cwd, env: usersEnvironment() })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('npm ci'),
  });
});
