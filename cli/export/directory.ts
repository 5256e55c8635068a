import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { ConfigError } from '../../config';
import type { Exported, Format } from './format';

/** A file manager leaves these in any folder that it has shown. */
const LITTER = ['.DS_Store', 'Thumbs.db', 'desktop.ini'];

const refusal = (out: string, message: string) =>
  new ConfigError([{ path: ['--out'], message, found: out, fix: 'Name a new or empty directory.' }]);

/** The files of an earlier export. @throws ConfigError if the directory holds anything else. */
function earlierFiles(out: string, format: Format): string[] {
  if (!existsSync(out)) return [];
  if (!statSync(out).isDirectory()) throw refusal(out, 'is not a directory');
  return readdirSync(out, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && !LITTER.includes(entry.name))
    .map((entry) => {
      const file = join(entry.parentPath, entry.name);
      const path = relative(out, file).replaceAll(sep, '/');
      if (entry.isFile() && format.wrote(path, () => readFileSync(file, 'utf8'))) return path;
      throw refusal(out, `holds ${path}, which an export did not write or which was edited since`);
    });
}

/** Makes the directory hold these files, in place of an earlier export. */
export function writeExport(out: string, format: Format, files: Exported['files']): void {
  const earlier = earlierFiles(out, format);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(out, path)), { recursive: true });
    writeFileSync(join(out, path), content);
  }
  for (const path of earlier) if (!Object.hasOwn(files, path)) rmSync(join(out, path));
}
