// The hunks of one file's diff, made without lines of context.
import type { Hunk } from './output';

/** Where each side of a hunk begins, counted from 0, and its lines with their ends. */
export interface Edit {
  at: number;
  removed: string[];
  added: string[];
}

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

const PROSE =
  /\.(md|mdx|markdown|rst|adoc)$|(^|\/)(LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|\.gitignore)(\.txt)?$|^\.github\//i;
const COMMENT = /^\s*(\/\/(?!go:)|\/\*(?!.*\*\/\s*\S)|\*(\s|\/|$)|#(\s|$)|$)/;

export function isProse(path: string): boolean {
  return PROSE.test(path);
}

export function linesOf(text: string): string[] {
  return text ? text.split(/(?<=\n)/) : [];
}

/** Leaves out those of only comments and blank lines, which no test could notice. */
export function editsIn(patch: string, before: string[], after: string[]): Edit[] {
  const range = (line = '', count = '1'): [number, number] => {
    // Git names an empty range by the line before it.
    const at = Number(line) - (count === '0' ? 0 : 1);
    return [at, at + Number(count)];
  };
  return [...patch.matchAll(HEADER)]
    .map(([, oldLine, oldCount, newLine, newCount]) => ({
      at: range(newLine, newCount)[0],
      removed: before.slice(...range(oldLine, oldCount)),
      added: after.slice(...range(newLine, newCount)),
    }))
    .filter(({ removed, added }) => ![...removed, ...added].every((line) => COMMENT.test(line)));
}

export function placeOf(path: string, { at, added }: Edit): Hunk {
  const start = added.length > 0 ? at + 1 : Math.max(at, 1);
  return { path, start, end: Math.max(start, at + added.length) };
}

export function withoutEdit(after: string[], { at, removed, added }: Edit): string {
  return [...after.slice(0, at), ...removed, ...after.slice(at + added.length)].join('');
}
