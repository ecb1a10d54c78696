// What YAML accepts, but reads otherwise than its writer meant.
import { type Document, isMap, isPair, isScalar, visit } from 'yaml';

export interface Mistake {
  offset: number;
  /** The cause and the fix, worded to follow the file's name. */
  message: string;
}

/** Also the other spaces that word processors and web pages insert, which YAML treats as letters. */
export const NO_BREAK_SPACE = /[\u00A0\u2000-\u200B\u202F\u3000]/;
export const NO_BREAK_SPACE_FIX =
  'has a no-break space, which YAML takes for a letter. Replace it with a plain space.';

/** Settings that hold sentences, and variables, which may. */
const FREE_TEXT = /^(prompt|instructions|message|title|description|default|[A-Z][A-Z\d_]*)$/;
const CODE = /^(run|if|each|ready|setup)$/;
const NUMERIC = /^(usd|tokens|cpus|input|output|cache\w+)$|[a-z](Usd|Mb|Seconds)$/;

/** A scalar without quotes. */
interface Plain {
  source: string;
  start: number;
  end: number;
  /** The key whose value it is, if any. */
  setting: string;
  /** The next entry of its `{ }`, if that has no value. */
  strayWord?: string;
}

export function findCodeFence(text: string): Mistake | undefined {
  const offset = text.search(/^(```|~~~)/m);
  return offset < 0 ? undefined : { offset, message: 'has a Markdown code fence. Remove both of its lines.' };
}

export function findMisreading(document: Document, text: string): Mistake | undefined {
  for (const plain of plainScalarsOf(document)) {
    const mistake = noBreakSpace(plain) ?? curlyQuotes(plain) ?? comma(plain) ?? cutByComment(plain, text);
    if (mistake) return mistake;
  }
  return undefined;
}

function plainScalarsOf(document: Document): Plain[] {
  const found: Plain[] = [];
  const add = (node: unknown, setting = '', strayWord?: string): void => {
    if (!isScalar(node) || node.type !== 'PLAIN' || !node.range) return;
    found.push({ source: node.source ?? '', start: node.range[0], end: node.range[1], setting, strayWord });
  };
  const nameOf = (key: unknown): string => (isScalar(key) ? (key.source ?? '') : '');

  visit(document, {
    Pair(index, { key, value }, path) {
      const map = path.at(-1);
      const next = isMap(map) && map.flow ? map.items[Number(index) + 1] : undefined;
      add(key);
      add(value, nameOf(key), next?.value === null ? nameOf(next.key) : undefined);
    },
    Scalar(_, node, path) {
      if (!isPair(path.at(-1))) add(node);
    },
  });
  return found;
}

function noBreakSpace({ source, start, setting }: Plain): Mistake | undefined {
  const index = source.search(NO_BREAK_SPACE);
  const isInsideText = FREE_TEXT.test(setting) && source === source.trim();
  return index < 0 || isInsideText ? undefined : { offset: start + index, message: NO_BREAK_SPACE_FIX };
}

function curlyQuotes({ source, start, setting }: Plain): Mistake | undefined {
  const isSentence = FREE_TEXT.test(setting) && setting !== setting.toUpperCase();
  if (isSentence || !/^[“”„‘’].*[“”‘’]$/.test(source)) return undefined;
  return { offset: start, message: `has curly quotes, which YAML keeps as text. Use straight ones: ' or ".` };
}

function comma({ source, start, setting, strayWord }: Plain): Mistake | undefined {
  const written = strayWord === undefined ? source : `${source},${strayWord}`;
  if (NUMERIC.test(setting) && /^\d+,\d[\d,.]*$/.test(written)) {
    return {
      offset: start,
      message: `has a comma in the number ${written}. Write a decimal point, as in 1.5, and no separator for thousands.`,
    };
  }
  if (strayWord === undefined || !FREE_TEXT.test(setting)) return undefined;
  return { offset: start, message: 'has a text that YAML cuts at its comma. Put quotes around the text.' };
}

/** A comment after a value is usual, so only one that reads as the rest of the value counts. */
function cutByComment({ source, end, setting }: Plain, text: string): Mistake | undefined {
  const comment = /[ \t]*#(.*)|\n +#(\d.*)/y;
  comment.lastIndex = end;
  const [matched, sameLine, nextLine] = comment.exec(text) ?? [];
  if (matched === undefined || /^[\d.]+$/.test(source)) return undefined;

  const rest = sameLine ?? nextLine ?? '';
  const leavesQuoteOpen = source.split('"').length % 2 === 0 && rest.includes('"');
  // An input or an item of a list has no name to tell by, so several words make it a text.
  const goesOn = FREE_TEXT.test(setting) ? /^([^\s#]| \d)/ : source.includes(' ') ? /^[^\s#]/ : /^\d/;
  const isCut = CODE.test(setting)
    ? leavesQuoteOpen || (source.split("'").length % 2 === 0 && rest.includes("'"))
    : leavesQuoteOpen || goesOn.test(rest);
  if (!isCut) return undefined;
  return {
    offset: end + matched.indexOf('#'),
    message:
      'has a text that YAML cuts at `#`, which starts a comment. Put quotes around the text, or move the comment to a line of its own.',
  };
}
