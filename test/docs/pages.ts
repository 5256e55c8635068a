import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { marked } from 'marked';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';

export const read = (path) => readFileSync(join(PACKAGE_ROOT, path), 'utf8');

export const filesIn = (folder, pattern) =>
  (readdirSync(join(PACKAGE_ROOT, folder), { recursive: true }) as string[])
    .map((name) => join(folder, name))
    .filter((path) => pattern.test(path) && !path.includes('/target/'));

export function readPage(path) {
  const tokens = [];
  void marked.walkTokens(marked.lexer(read(path)), (token) => void tokens.push(token));
  const ofType = (...types) => tokens.filter(({ type }) => types.includes(type));
  const slugger = new GithubSlugger();
  return {
    path,
    anchors: ofType('heading').map(({ text }) => slugger.slug(text)),
    links: ofType('link', 'image').map(({ href }) => href),
    tables: ofType('table').map(({ raw }) => raw),
    spans: ofType('codespan').map(({ text }) => text),
    samples: (...languages) => ofType('code').flatMap(({ lang, text }) => (languages.includes(lang) ? text : [])),
  };
}
