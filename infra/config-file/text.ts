import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { ConfigError } from '../../config/problems';

const MAX_FILE_BYTES = 1_000_000;

function refuse(file: string, message: string, fix: string): never {
  throw new ConfigError([{ file, path: [], message, fix }]);
}

function attempt<Result>(file: string, operation: (file: string) => Result): Result {
  try {
    return operation(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'ENOENT'
      ? refuse(
          file,
          'does not exist',
          'Create it, or name another file. `asg-drain init GROUP` proposes one for an existing group.',
        )
      : refuse(file, `cannot be read (${code})`, 'Check its path and permissions.');
  }
}

export function readText(file: string): string {
  const stats = attempt(file, (path) => statSync(path));
  if (!stats.isFile()) refuse(file, 'is not a regular file', 'Name a YAML file, such as asg-drain.yaml.');
  if (stats.size > MAX_FILE_BYTES) refuse(file, 'is larger than 1 MB', 'Check that it is the right file.');
  const bytes = attempt(file, (path) => readFileSync(path));
  if (!isUtf8(bytes) || bytes.includes(0)) {
    refuse(file, 'is not UTF-8 text', 'Save it with the encoding UTF-8, not UTF-16 or a Windows code page.');
  }
  // YAML counts a lone CR as a line break, but its library does not.
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
}
