import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { readConfigFile } from '../../infra/config-file';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { folderWith, run } from '../support/cli';
import { filesIn, read, readPage } from './pages';

const manual = filesIn('docs', /\.md$/);
const pages = ['README.md', 'CHANGELOG.md', ...manual, ...filesIn('examples', /\.md$/)].map(readPage);
const typed = pages.flatMap(({ path, spans, samples }) =>
  [...spans, ...samples('sh', 'console').flatMap((text) => text.replaceAll('\\\n', ' ').split('\n'))].map((line) => ({
    path,
    line: line.replace(/'[^']*'|"[^"]*"/g, 'TEXT').replace(/(^|\s)#.*/, ''),
  })),
);

describe('a YAML sample is a valid configuration', () => {
  const samples = pages.flatMap(({ path, samples }) => samples('yaml').map((text, index) => [path, index + 1, text]));

  test.each(samples)('%s, number %d', (_path, _number, text) => {
    // A sample of another top-level key leaves the workloads out.
    const rest = parse(text).workloads ? '' : '\nworkloads: { nodes: { preset: eks, cluster: shop } }';
    const file = join(folderWith({ 'asg-drain.yaml': text + rest }), 'asg-drain.yaml');
    expect(readConfigFile(file).workloads).not.toEqual([]);
  });

  test.each(['asg-drain.yaml', ...filesIn('examples', /asg-drain\.yaml$/)])('%s', (path) => {
    expect(readConfigFile(join(PACKAGE_ROOT, path)).workloads).not.toEqual([]);
  });
});

test('every command and flag that is named exists', async () => {
  const uses = typed.flatMap(({ path, line }) =>
    [...line.matchAll(/(?:^|\$ |npx |npm run (?=simulate))(?:asg-drain |(?=simulate -- ))([a-z]+)([^|;&]*)/g)].map(
      ([, command, rest]) => ({ path, command, flags: rest.match(/(?<=[\s[])--?[a-z][\w-]*/g) ?? [] }),
    ),
  );
  const helps = {};
  for (const { command } of uses) helps[command] ??= (await run(['help', command])).stdout;
  const missing = uses.flatMap(({ path, command, flags }) => {
    if (!helps[command].startsWith(`Usage: asg-drain ${command} `)) return `${path}: ${command}`;
    const known = helps[command].match(/(?<=^ {2}(-\w, )?)--?[\w-]+/gm);
    return flags.filter((flag) => !known.includes(flag)).map((flag) => `${path}: ${command} ${flag}`);
  });
  expect(Object.keys(helps)).toEqual(expect.arrayContaining(['check', 'rehearse', 'status']));
  expect(missing).toEqual([]);
});

test('every npm script that is named exists', () => {
  const { scripts } = JSON.parse(read('package.json'));
  const named = typed.flatMap(({ path, line }) =>
    [...line.matchAll(/npm run (?:-\S+ )*([\w:-]+)/g)].map(([, script]) => ({ path, script })),
  );
  expect(named).not.toEqual([]);
  expect(named.filter(({ script }) => !scripts[script])).toEqual([]);
});

test.each(pages.map((page) => [page.path, page]))('the links of %s resolve', (path, { links }) => {
  const broken = links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(path), file) : path;
    if (!existsSync(join(PACKAGE_ROOT, target))) return true;
    return anchor && !pages.find((page) => page.path === target)?.anchors.includes(anchor);
  });
  expect(broken).toEqual([]);
});

test("every page is in the README's table", () => {
  const tables = pages[0].tables.join('');
  expect(manual.filter((path) => !tables.includes(`](${path})`))).toEqual([]);
});
