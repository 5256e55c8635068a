/** An empty project of a user's, and the ways in which our packages get there. */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PACKAGE_ROOT } from '../../../lambdas/core/package-root';
import { folderWith } from '../../support/cli';
import { outputOf, run } from './programs';

const INSTALL_TIMEOUT_MS = 400_000;
/** What `npm run` adds would lend the user's project this one's programs, and no user silences the SDK. */
const NOT_A_USERS = /^(npm_(?!config_(registry|cache)$)|AWS_SDK_JS_NODE_VERSION)/;

export function usersEnvironment(nodeFolder = dirname(process.execPath)) {
  const folders = process.env.PATH.split(':').filter((folder) => !folder.includes('node_modules'));
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_A_USERS.test(name))),
    PATH: [nodeFolder, ...folders].join(':'),
  };
}

export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name).slice(folder.length + 1));

export function userProject(nodeFolder: string, files: Record<string, string>) {
  const cwd = folderWith({ 'package.json': '{ "private": true }', ...files });
  const env = usersEnvironment(nodeFolder);

  async function succeeds(program: string, args: string[], moreEnv = {}) {
    const result = await run(program, args, { cwd, env: { ...env, ...moreEnv }, timeout: INSTALL_TIMEOUT_MS });
    if (result.code !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** The packages in the lock file, and the bytes that they take on the disk. */
  async function contents() {
    if (!existsSync(join(cwd, 'node_modules'))) return { packages: {}, bytes: 0 };
    return {
      packages: JSON.parse(readFileSync(join(cwd, 'package-lock.json'), 'utf8')).packages,
      bytes: parseInt(await outputOf('du', ['-sk', 'node_modules'], { cwd })) * 1024,
    };
  }

  return {
    cwd,
    succeeds,
    typeCheck: (...sources: string[]) => succeeds('node', [join(__dirname, 'type-check.js'), ...sources]),

    /** Resolves to what the install has added, and what npm said. */
    async install(...specs: string[]) {
      const before = await contents();
      const { stderr } = await succeeds('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...specs]);
      const after = await contents();
      const added = Object.entries<any>(after.packages).filter(([path]) => path && !(path in before.packages));
      return { packages: Object.fromEntries(added), bytes: after.bytes - before.bytes, stderr };
    },
  };
}

/** What a clone would hold, with the changes that are not committed yet. */
async function copyOfSource() {
  const cwd = folderWith();
  const listed = await outputOf('git', ['ls-files', '-z', '-co', '--exclude-standard'], { cwd: PACKAGE_ROOT });
  for (const path of listed.split('\0').filter((path) => path && existsSync(join(PACKAGE_ROOT, path))))
    cpSync(join(PACKAGE_ROOT, path), join(cwd, path));
  return cwd;
}

/** Packs both packages as the manual says, and resolves to the folder with their tarballs. */
export async function pack() {
  const cwd = await copyOfSource();
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(cwd, 'node_modules'));
  // Maven leaves this behind in a working copy.
  mkdirSync(join(cwd, 'examples/spring-boot/target'));
  writeFileSync(join(cwd, 'examples/spring-boot/target/orders.jar'), '');
  await outputOf('npm', ['pack'], { cwd, env: usersEnvironment() });
  await outputOf('npm', ['pack', './dist/drainable'], { cwd, env: usersEnvironment() });
  return cwd;
}

export async function gitUrl() {
  const cwd = await copyOfSource();
  const git = (...args) =>
    outputOf('git', ['-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args], { cwd });
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '-m', 'Source');
  return `git+file://${cwd}`;
}
