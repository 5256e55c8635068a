/**
 * Exercised: the command, the commands that it prints under the real AWS CLI, moto's reading of the template, and the
 * uploaded archives, which the local Node runs. Not exercised: IAM, KMS, an update, StackSets and any drain.
 */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { App, BootstraplessSynthesizer, Stack } from 'aws-cdk-lib';
import { CfnInclude } from 'aws-cdk-lib/cloudformation-include';
import { DrainWorkload } from '../../infra';
import { readPage } from '../docs/pages';
import { folderWith, run as asgDrain } from '../support/cli';
import { COMPANY_PARAMETERS } from '../support/company';
import { type Aws, awsCli, environmentFor, REGION } from './support/aws';
import { startMoto } from './support/moto';
import { outputOf, run } from './support/programs';
import { describeWith } from './support/tools';

const OUT = "-the team's $HOME";
const cwd = folderWith();
const exportTo = (out, options = {}, ...flags) =>
  asgDrain(['export', 'cloudformation', `--out=${out}`, '--json', ...flags], { cwd, ...options });
const contentsOf = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'base64')]);

let first;
beforeAll(async () => void (first = await exportTo(OUT)));

describe('the command', () => {
  test('says that, without a file, the coordinator has no workloads', () => {
    expect(first).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^There is no asg-drain.yaml.*allow: \{\}.*\n$/),
    });
    expect(first.json.files.sort()).toEqual(readdirSync(join(cwd, OUT)).sort());
  });

  test('writes the same bytes in another time zone, in place of an earlier export', async () => {
    const out = folderWith({
      'template.json': readFileSync(join(cwd, OUT, 'template.json'), 'utf8'),
      [`drain-${'0'.repeat(32)}.zip`]: '',
    });
    expect((await exportTo(out, { env: { TZ: 'Pacific/Auckland' } })).code).toBe(0);
    expect(contentsOf(out)).toEqual(contentsOf(join(cwd, OUT)));
  });

  test.each(['notes.txt', 'template.json'])("leaves a directory alone that holds someone's %s", async (name) => {
    const out = folderWith({ [name]: '{}' });
    expect(await exportTo(out)).toMatchObject({ code: 2, stderr: expect.stringContaining(`holds ${name}`) });
    expect(contentsOf(out)).toEqual([[name, btoa('{}')]]);
  });

  test("takes the parameters' defaults from asg-drain.yaml, and refuses a named file that is missing", async () => {
    const home = folderWith({ 'asg-drain.yaml': 'allow: {}\nrolePrefix: acme-\n' });
    expect(await exportTo('out', { cwd: home }, '--stack-name=Drain')).toMatchObject({ code: 0, stderr: '' });
    const { Parameters, Outputs } = JSON.parse(readFileSync(join(home, 'out/template.json'), 'utf8'));
    expect(Parameters).toMatchObject({ RolePrefix: { Default: 'acme-' }, RolePath: { Default: '' } });
    expect(Outputs.HookName.Value).toMatch(/^asg-drain-Drain-/);
    expect((await exportTo('other', { cwd: home }, '--config=missing.yaml')).code).toBe(2);
  });
});

test('CfnInclude takes the template, and changes none of its resources but for the parameters given', () => {
  const templateFile = join(cwd, OUT, 'template.json');
  const synthesized = (parameters) => {
    const app = new App({ builtinCloudFormationValidation: false });
    new CfnInclude(new Stack(app, 'Included'), 'Drain', { templateFile, parameters });
    return app.synth().getStackByName('Included').template;
  };
  const inOrder = (json) => JSON.parse(json, (key, value) => (key === 'DependsOn' ? value.sort() : value)).Resources;
  expect(inOrder(JSON.stringify(synthesized({})))).toEqual(inOrder(readFileSync(templateFile, 'utf8')));
  const { Resources, Parameters } = synthesized({ ...COMPANY_PARAMETERS, CodeBucket: 'code-{region}' });
  expect(Object.keys(Parameters).sort()).toEqual(['BootstrapVersion', 'CodePrefix']);
  expect(JSON.stringify(Resources)).toContain(COMPANY_PARAMETERS.PermissionsBoundary);
});

describeWith(['python', 'aws'], 'the printed commands in moto', (tools) => {
  let moto: Awaited<ReturnType<typeof startMoto>>;
  let aws: Aws;
  let env;

  function deployTeam(name, template) {
    writeFileSync(join(cwd, name), template);
    return run(tools.aws, ['cloudformation', 'deploy', '--stack-name', name, '--template-file', name], { cwd, env });
  }
  const documents = async () => (await aws('ssm list-documents --filters Key=Owner,Values=Self')).DocumentIdentifiers;
  const documentsOf = async (workload) => (await documents()).filter(({ Name }) => Name.includes(`-${workload}-`));
  const [inManual] = readPage('docs/operate/teams.md').samples('yml');

  beforeAll(async () => {
    moto = await startMoto(tools.python);
    aws = awsCli(tools.aws, moto.endpoint);
    env = { ...environmentFor(moto.endpoint), PATH: `${dirname(tools.aws)}:${process.env.PATH}` };
    await outputOf(tools.aws, ['s3', 'mb', 's3://code'], { env });
    const [upload, deploy] = first.json.commands.map((command) => command.replaceAll('YOUR-BUCKET', 'code'));
    const settings = Object.entries(COMPANY_PARAMETERS).map(([name, value]) => `${name}=${value}`);
    await outputOf('sh', ['-c', `${upload} && ${deploy} ${settings.join(' ')}`], {
      cwd,
      env,
    }).catch((error) => Promise.reject(new Error(`${error.message}\nmoto wrote:\n${moto.log().slice(-5000)}`)));
  }, 300_000);
  afterAll(() => moto?.stop());

  test("create the coordinator, whose roles have the company's names and path", async () => {
    const { Stacks } = await aws('cloudformation describe-stacks --stack-name AsgDrain');
    expect(Stacks[0].StackStatus).toBe('CREATE_COMPLETE');
    expect((await aws('sns list-topics')).Topics).toEqual([]);
    const { Roles } = await aws('iam list-roles');
    const role = { Path: '/platform/', RoleName: expect.stringMatching(`^acme-.*-${REGION}$`) };
    expect(Roles).toMatchObject(Array(5).fill(role));
  });

  test("the manual's raw resource and a DrainWorkload each get their documents", async () => {
    const app = new App({ builtinCloudFormationValidation: false });
    const synthesizer = new BootstraplessSynthesizer();
    new DrainWorkload(new Stack(app, 'Billing', { synthesizer }), 'billing', { service: 'billing', port: 9000 });
    const fromConstruct = JSON.stringify(app.synth().getStackByName('Billing').template);
    expect(await deployTeam('Orders', inManual)).toMatchObject({ code: 0 });
    expect(await deployTeam('Billing', fromConstruct)).toMatchObject({ code: 0 });
    expect(await documentsOf('orders')).toHaveLength(2);
    expect(await documentsOf('billing')).toHaveLength(2);
  });

  test("a document gets the tags of the registrar's function, and follows a change of them", async () => {
    const { FunctionArn } = await aws('lambda get-function-configuration --function-name asg-drain-workloads');
    // moto passes a stack's tags on to no function, and sends no event for a change of tags.
    await aws('lambda tag-resource --tags team=platform,stage=test --resource', FunctionArn);
    await deployTeam('Tagged', inManual.replaceAll('orders', 'tagged'));
    const [{ Name }] = await documentsOf('tagged');
    const tags = async () => {
      const { TagList } = await aws('ssm list-tags-for-resource --resource-type Document --resource-id', Name);
      return TagList.map(({ Key, Value }) => `${Key}=${Value}`).filter((tag) => !tag.startsWith('asg-drain:'));
    };
    expect((await tags()).sort()).toEqual(['stage=test', 'team=platform']);

    await aws('lambda tag-resource --tags team=core --resource', FunctionArn);
    await aws('lambda untag-resource --tag-keys stage --resource', FunctionArn);
    const event = { 'detail-type': 'Tag Change on Resource', detail: { 'changed-tag-keys': ['team', 'stage'] } };
    await aws(
      'lambda invoke --function-name asg-drain-workloads --payload',
      JSON.stringify(event),
      join(cwd, 'answer'),
    );
    expect(await tags()).toEqual(['team=core']);
  });

  test("a wrong setting fails the team's deploy, and makes no document", async () => {
    const { code } = await deployTeam('Wrong', inManual.replaceAll('orders', 'wrong').replace('port:', 'prot:'));
    expect(code).not.toBe(0);
    const { StackEvents } = await aws('cloudformation describe-stack-events --stack-name Wrong');
    expect(JSON.stringify(StackEvents)).toContain('workloads.wrong.prot: is not a known key. Did you mean port?');
    expect(await documentsOf('wrong')).toEqual([]);
  });
});
