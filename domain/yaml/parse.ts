// The one place where YAML that a person wrote is parsed.
import { type Document, LineCounter, parseDocument, stringify } from 'yaml';
import { findCodeFence, findMisreading, type Mistake, NO_BREAK_SPACE, NO_BREAK_SPACE_FIX } from './mistakes';

export interface Place {
  line: number;
  column: number;
}

export interface ParsedYaml {
  document: Document;
  /** What the document's offsets count in: the source, with plain line ends. */
  text: string;
  /** Only the first, since later ones mostly follow from it. */
  mistake: Mistake | undefined;
  placeOf: (offset: number) => Place;
}

export function parseYaml(source: string): ParsedYaml {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, stringKeys: true });
  return {
    document,
    text,
    mistake: findCodeFence(text) ?? findSyntaxError(document, text) ?? findMisreading(document, text),
    placeOf(offset) {
      const { line, col } = lineCounter.linePos(offset);
      return { line, column: col };
    },
  };
}

/** The value of a settings file. An error's message is worded to follow the file's name. */
export function readYamlValue(source: string): unknown {
  const { document, mistake, placeOf } = parseYaml(source);
  if (mistake) throw new Error(`${mistake.message} (line ${placeOf(mistake.offset).line})`);
  return document.toJS();
}

/** With quotes only where `readYamlValue` would otherwise see a mistake. */
export function writeYaml(value: unknown): string {
  const plain = stringify(value);
  return parseYaml(plain).mistake
    ? stringify(value, { defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' })
    : plain;
}

function findSyntaxError({ errors, warnings }: Document, text: string): Mistake | undefined {
  const [error] = [...errors, ...warnings];
  if (!error) return undefined;
  const [offset] = error.pos;

  // A no-break space that indents a line is often blamed on the line before, or on one far below.
  const misplaced = new RegExp(`(^ *-?|:)${NO_BREAK_SPACE.source}`, 'm').exec(text);
  if (misplaced) return { offset: misplaced.index + misplaced[0].length - 1, message: NO_BREAK_SPACE_FIX };
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1)[0] ?? '';
  return {
    offset,
    message: NO_BREAK_SPACE.test(line)
      ? NO_BREAK_SPACE_FIX
      : `is not valid YAML: ${error.message}.${hintFor(line)}`,
  };
}

function hintFor(line: string): string {
  if (/^ *\t/.test(line)) return ' Indent with spaces.';
  return /\$\{\{|: .*: |: [!@`]/.test(line)
    ? ' Text with `: `, braces or a leading `!` needs quotes around it.'
    : '';
}
