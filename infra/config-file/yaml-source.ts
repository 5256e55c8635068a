import {
  type Alias,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  Parser,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { ConfigError, describeValue, type Problem } from '../../config/problems';

/** Several times what 100 workloads hold with every key set. */
const MAX_VALUES = 30_000;
const MAX_ALIASES = 2_000;
/** More than the documents of all the workloads that fit one coordinator can hold. */
const MAX_CHARACTERS = 16_000_000;
/** Several times the depth of the deepest key. */
const MAX_DEPTH = 50;
const MERGE_KEY = '<<';

const QUOTE_IT = 'Put the value in quotes.';
const SYNTAX_FIXES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  TAG_RESOLVE_FAILED: QUOTE_IT,
};

const keyOf = (pair: Pair) => (isScalar(pair.key) ? String(pair.key.source) : '');
const offsetOf = (node: unknown) => (isNode(node) ? node.range?.[0] : undefined) ?? 0;

interface Size {
  readonly values: number;
  readonly characters: number;
}

const EMPTY: Size = { values: 0, characters: 0 };
const sum = (a: Size, b: Size): Size => ({ values: a.values + b.values, characters: a.characters + b.characters });

/** The library recurses into what is nested, so this stops it at the limit. Returns where that was reached. */
function findTooDeep(text: string): { line: number; column: number } | undefined {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const parser = new Parser(lines.addNewLine);
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length <= MAX_DEPTH) continue;
    const { line, col } = lines.linePos(parser.offset);
    return { line, column: col };
  }
  return undefined;
}

/** A YAML file's value, and where each part of it was written. */
export class YamlSource {
  readonly value: unknown;
  /** Faults that leave the value readable, so that they can be reported along with those of its content. */
  readonly problems: Problem[] = [];
  private readonly lines = new LineCounter();
  private readonly root: unknown;
  private readonly anchors = new Map<string, Node>();
  private readonly targets = new Map<Alias, Node>();
  private readonly sizes = new Map<Node, Size>();

  constructor(
    private readonly file: string,
    text: string,
  ) {
    const tooDeep = findTooDeep(text);
    if (tooDeep) {
      const message = `is nested more than ${MAX_DEPTH} levels deep`;
      throw new ConfigError([{ file, ...tooDeep, path: [], message, fix: 'Check the brackets and indentation here.' }]);
    }
    // The library's own checks of keys and aliases take quadratic time, so `measure` does both in one pass.
    const document = parseDocument(text, {
      lineCounter: this.lines,
      merge: true,
      stringKeys: true,
      uniqueKeys: false,
      prettyErrors: false,
    });
    // What follows a syntax error is mostly its echo.
    const [error] = [...document.errors, ...document.warnings];
    if (error) this.refuseSyntax(error, text);
    this.root = document.contents;
    this.measure(this.root);
    this.value = document.toJS({ maxAliasCount: -1 });
  }

  /** Points at the value at fault, or else at the nearest key that is written. */
  locate(problem: Problem): Problem {
    let node = this.root;
    let offset = offsetOf(node);
    for (const key of problem.path) {
      const parent = this.resolve(node);
      const pair = isMap(parent) ? this.findPair(parent, String(key)) : undefined;
      node = isSeq(parent) ? parent.items[Number(key)] : pair?.value;
      if (pair ?? node) offset = offsetOf(pair?.key ?? node);
    }
    const atValue = problem.found !== undefined && isScalar(node) && node.value !== null;
    return { ...this.place(atValue ? offsetOf(node) : offset), ...problem };
  }

  private place(offset: number) {
    const { line, col } = this.lines.linePos(offset);
    return { file: this.file, line, column: col };
  }

  private refuse(offset: number, message: string, fix: string): never {
    throw new ConfigError([{ ...this.place(offset), path: [], message, fix }]);
  }

  private refuseSyntax({ code, message, pos: [offset] }: YAMLError, text: string): never {
    if (code === 'MULTIPLE_DOCS')
      this.refuse(offset, 'holds more than one YAML document', 'Keep all workloads in one.');
    // A no-break space after a colon makes the line after it the faulty one.
    const lines = text.split('\n');
    const { line } = this.place(offset);
    const pasted = [line, line - 1].find((number) => lines[number - 1]?.includes('\u00a0'));
    const fix = pasted ? `Replace the no-break spaces on line ${pasted} with plain ones.` : SYNTAX_FIXES[code];
    this.refuse(
      offset,
      `is not valid YAML: ${message}`,
      fix ?? 'Check the indentation here, and quote a value that holds punctuation.',
    );
  }

  private resolve(node: unknown): unknown {
    return isAlias(node) ? this.targets.get(node) : node;
  }

  private mergedBy(pair: Pair): unknown[] {
    if (keyOf(pair) !== MERGE_KEY) return [];
    const source = this.resolve(pair.value);
    return isSeq(source) ? source.items.map((item) => this.resolve(item)) : [source];
  }

  private findPair(map: YAMLMap, key: string): Pair | undefined {
    const merged = () =>
      map.items.flatMap((pair) => this.mergedBy(pair)).map((source) => this.findPair(source as YAMLMap, key));
    return map.items.findLast((pair) => keyOf(pair) === key) ?? merged().find(Boolean);
  }

  /** How much a node holds once its aliases are expanded, without expanding them. */
  private measure(node: unknown): Size {
    if (isPair(node)) return sum(this.measure(node.key), this.measure(node.value));
    if (isAlias(node)) return this.measureAlias(node);
    if (!isNode(node)) return EMPTY;
    if (node.anchor) this.anchors.set(node.anchor, node);
    if (node.tag === '!') this.refuse(offsetOf(node), 'YAML would drop the ! before this value', QUOTE_IT);

    let size: Size = { values: 1, characters: isScalar(node) ? (node.source?.length ?? 0) : 0 };
    for (const item of isCollection(node) ? node.items : []) size = sum(size, this.measure(item));
    if (size.values > MAX_VALUES) {
      this.refuse(
        offsetOf(node),
        `holds more than ${MAX_VALUES} values, with its aliases expanded`,
        'Use fewer values, and fewer aliases of aliases.',
      );
    }
    if (size.characters > MAX_CHARACTERS) {
      this.refuse(
        offsetOf(node),
        `holds more than ${MAX_CHARACTERS / 1_000_000} MB of text, with its aliases expanded`,
        'Move long commands into scripts on the instance.',
      );
    }
    if (isMap(node)) this.checkKeys(node);
    this.sizes.set(node, size);
    return size;
  }

  private measureAlias(alias: Alias): Size {
    const name = describeValue(alias.source);
    const target =
      this.anchors.get(alias.source) ??
      this.refuse(
        offsetOf(alias),
        `the alias ${name} has no anchor`,
        'Set the anchor above it, or quote a value that starts with *.',
      );
    this.targets.set(alias, target);
    if (this.targets.size > MAX_ALIASES)
      this.refuse(offsetOf(alias), `holds more than ${MAX_ALIASES} aliases`, 'Use fewer.');
    return (
      this.sizes.get(target) ?? this.refuse(offsetOf(alias), `the alias ${name} is inside its own anchor`, 'Remove it.')
    );
  }

  private checkKeys(map: YAMLMap): void {
    const seen = new Map<string, number>();
    for (const pair of map.items) {
      const key = keyOf(pair);
      const offset = offsetOf(pair.key);
      if (!this.mergedBy(pair).every(isMap))
        this.refuse(offset, '<< can merge only maps', 'Give it the alias of a map, as in <<: *defaults.');
      const place = this.place(offset);
      const firstLine = seen.get(key);
      if (firstLine === undefined) seen.set(key, place.line);
      else if (key !== MERGE_KEY)
        this.problems.push({
          ...place,
          path: [key],
          message: `is already set on line ${firstLine}`,
          fix: 'Merge the two into one, or keep only one.',
        });
    }
  }
}
