import { stringify } from 'yaml';
import { ROWS } from '../real/apps/rows';
import { read } from './pages';

const oneLine = (config: object) => stringify(config, { collectionStyle: 'flow', lineWidth: 0 }).trim();

test("the manual's table of real programs is the matrix that runs", () => {
  const table = /<!-- matrix -->(.*)<!-- end of matrix -->/s.exec(read('docs/reference/recipes.md'))[1].trim().split('\n');
  const shown = table.slice(2).map((line) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  expect(shown).toEqual(
    ROWS.map(({ name, config, work = 'nothing', plainStop, drain }) => [
      name,
      `\`${oneLine(config)}\``,
      work,
      plainStop,
      drain.includes(' ') ? drain : `\`${drain}\``,
    ]),
  );
});
