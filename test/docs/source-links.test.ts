import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';
import { filesIn, read, readPage } from './pages';

const FOLDERS = 'cli config drainable examples infra lambdas registrar rehearsal scripts ssm-documents test'.split(' ');
const SOURCE = /\.(ts|m?js|sh|ps1|py|java|tf|ya?ml|service|md)$/;
/** A page of ours, and not one at the end of another site's URL. */
const PAGE = /\bdocs\/(?<!:\/\/\S*)[\w/-]+\.md(#[\w-]+)?/g;

test('every page and anchor that a message, comment or test names exists', () => {
  const files = ['asg-drain.yaml', 'asg-drain.schema.json', ...FOLDERS.flatMap((folder) => filesIn(folder, SOURCE))];
  const named = files.flatMap((file) => (read(file).match(PAGE) ?? []).map((link) => ({ file, link })));
  const broken = named.filter(({ link }) => {
    const [page, anchor] = link.split('#');
    return !existsSync(join(PACKAGE_ROOT, page)) || (anchor && !readPage(page).anchors.includes(anchor));
  });
  expect(named.map(({ file }) => file)).toEqual(expect.arrayContaining(['cli/help.ts', 'infra/alarms.ts']));
  expect(broken).toEqual([]);
});
