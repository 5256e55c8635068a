import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '../../lambdas/core/package-root';

const sections = readFileSync(`${PACKAGE_ROOT}/docs/reference/recipes.md`, 'utf8').split(/^### /m).slice(1);

export const RECIPES = sections.map((section) => section.split('\n')[0]);

export function codeOf(heading: string, language: string): string {
  return new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(sections[RECIPES.indexOf(heading)])![1];
}

/** The workload under a heading of the manual, with the paths that it names moved into the host's directory. */
export function recipe(heading: string) {
  const [workload] = Object.values<any>(parse(codeOf(heading, 'yaml')).workloads);
  const edit = (script: string, directory: string) =>
    script.replace(/\/(etc|var\/log|opt\/aws|tmp\/active)/g, `${directory}$&`).replaceAll('/run/api/', `${directory}/`);
  return { workload: { service: undefined, port: undefined, ...workload }, edit };
}
