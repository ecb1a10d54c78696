import type { ChangeData } from 'react-diff-view';
import type { Side } from '../../domain/review/comment';

export const SIDES = ['old', 'new'] as const;

export interface LineRange {
  side: Side;
  line: number;
  endLine: number;
}

/** Undefined for a line that the side does not have. */
export function numberOf(line: ChangeData, side: Side): number | undefined {
  if (line.type === 'normal') return side === 'old' ? line.oldLineNumber : line.newLineNumber;
  return side === sideOf(line) ? line.lineNumber : undefined;
}

/** The side that a comment on this line is on. */
export function sideOf({ type }: ChangeData): Side {
  return type === 'delete' ? 'old' : 'new';
}

/** It is on the old side only if both of its ends are removed lines. */
export function rangeBetween(lines: ChangeData[], one: ChangeData, other: ChangeData): LineRange {
  const side = sideOf(one) === 'old' ? sideOf(other) : 'new';
  const ends = [lines.indexOf(one), lines.indexOf(other)];
  const numbers = lines
    .slice(Math.min(...ends), Math.max(...ends) + 1)
    .flatMap((line) => numberOf(line, side) ?? []);
  return { side, line: numbers[0] ?? 1, endLine: numbers.at(-1) ?? 1 };
}

export function isWithin(change: ChangeData, { side, line, endLine }: LineRange): boolean {
  const number = numberOf(change, side);
  return number !== undefined && number >= line && number <= endLine;
}

/** In the order that puts each removed line beside the one that replaces it. */
export function sideBySide(lines: ChangeData[]): ChangeData[] {
  const ordered: ChangeData[] = [];
  let [removed, paired]: [ChangeData[], number] = [[], 0];
  for (const line of lines) {
    if (line.type === 'delete') removed.push(line);
    else if (line.type === 'insert') ordered.push(...removed.slice(paired, ++paired), line);
    else {
      ordered.push(...removed.slice(paired), line);
      [removed, paired] = [[], 0];
    }
  }
  return [...ordered, ...removed.slice(paired)];
}
