// Syntax colours, and the words that differ within a line.
import type { ReactNode } from 'react';
import {
  type ChangeData,
  type HunkData,
  type HunkTokens,
  markEdits,
  type RenderToken,
  tokenize,
  type TokenNode,
} from 'react-diff-view';
import type { Highlight } from './languages';
import { numberOf, SIDES } from './lines';
import { VisibleText } from './visible-text';

/** Comparing words takes time that grows with the square of a file's changes. */
const MAX_MARKED_CHARACTERS = 20_000;
/** So can colouring a line, with its length. */
const MAX_COLOURED_LINE_LENGTH = 1000;
const LINES_AT_ONCE = 500;

/**
 * The library pads a hunk with every line before it, and its time grows with the square of all those. So it gets
 * short pieces that begin at line 1.
 */
export function tokensOf(hunks: HunkData[], highlight: Highlight | undefined): HunkTokens {
  const size = hunks
    .flatMap(({ changes }) => changes)
    .reduce((sum, { type, content }) => sum + (type === 'normal' ? 0 : content.length), 0);
  const all: HunkTokens = { old: [], new: [] };

  for (const hunk of hunks) {
    for (let start = 0; start < hunk.changes.length; start += LINES_AT_ONCE) {
      const lines = hunk.changes.slice(start, start + LINES_AT_ONCE);
      const piece = [{ ...hunk, changes: fromLineOne(lines) }];
      const isColoured =
        highlight && lines.every(({ content }) => content.length <= MAX_COLOURED_LINE_LENGTH);
      const tokens = tokenize(piece, {
        enhancers: size > MAX_MARKED_CHARACTERS ? [] : [markEdits(piece)],
        ...(isColoured ? { highlight: true, language: '', refractor: { highlight } } : { highlight: false }),
      });
      for (const side of SIDES) {
        const numbers = lines.flatMap((line) => numberOf(line, side) ?? []);
        for (const [index, number] of numbers.entries()) all[side][number - 1] = tokens[side][index] ?? [];
      }
    }
  }
  return all;
}

function fromLineOne(lines: ChangeData[]): ChangeData[] {
  let [old, now] = [0, 0];
  return lines.map((line) =>
    line.type === 'normal'
      ? { ...line, oldLineNumber: ++old, newLineNumber: ++now }
      : { ...line, lineNumber: line.type === 'insert' ? ++now : ++old },
  );
}

export const renderToken: RenderToken = (token, _, index) => <Token key={index} token={token} />;

function Token({ token: { type, value, children, properties } }: { token: TokenNode }): ReactNode {
  const content = children?.map((child, index) => <Token key={index} token={child} />) ?? (
    <VisibleText text={String(value ?? '')} />
  );
  if (type === 'edit') return <span className="diff-code-edit">{content}</span>;
  const names = (properties as { className?: string[] } | undefined)?.className;
  return names ? <span data-token={names.join(' ')}>{content}</span> : content;
}
