import escape from 'escape-html';
import { printable } from '../output';

export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  if (typeof content === 'number') return String(Math.round(content * 10) / 10);
  return content ? escape(printable(content)) : '';
}

/** Every value is text, unless this function made it. The name keeps formatters from adding spaces. */
export const markup = (parts: TemplateStringsArray, ...values: Content[]) =>
  new Markup(parts.map((part, index) => part + sourceOf(values[index])).join(''));
