import wordWrap from 'word-wrap';

const NARROWEST = 30;

/** Fits prose to a terminal, with later lines under the end of `lead`. A pipe gets one line, for grep. */
export function wrap(stream: NodeJS.WriteStream, text: string, lead = ''): string {
  if (!stream.isTTY) return lead + text;
  const width = Math.max(NARROWEST, stream.columns - lead.length - 1);
  return lead + wordWrap(text, { width, indent: '', newline: `\n${' '.repeat(lead.length)}`, trim: true });
}
