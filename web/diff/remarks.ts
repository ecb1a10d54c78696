// What is shown beside the lines of a diff.
import type { ChangeData } from 'react-diff-view';
import type { Place, QuotedComment, ReviewComment } from '../../domain/review/comment';
import { type LineRange, numberOf } from './lines';
import type { FileChange } from './patch';

export type Remark = {
  /** Its lines in the diff that is shown, if it has any there. */
  at?: LineRange;
} & (
  | { kind: 'draft'; about: ReviewComment; runId: string }
  | { kind: 'sent' | 'earlier'; about: QuotedComment; by: string }
  | { kind: 'untested'; about: Place }
);

export function rangeOf({ side = 'new', line, endLine = line }: Place): LineRange {
  return { side, line, endLine };
}

/** The old side's numbers hold only in the diff that they were taken from. */
export function rangeIn(since: string | undefined, place: Place): LineRange | undefined {
  return place.side === 'old' && place.since !== since ? undefined : rangeOf(place);
}

/** Those on a file that is not among `files` are under `undefined`. */
export function byFile(remarks: Remark[], files: FileChange[]): Map<FileChange | undefined, Remark[]> {
  return Map.groupBy(remarks, ({ at, about: { path } }) =>
    files.find(({ paths }) => (at ? paths[at.side] === path : paths.new === path || paths.old === path)),
  );
}

/** The line that a remark stands below. A newer base may have moved the lines of an earlier comment. */
export function lineOf(remark: Remark, lines: ChangeData[]): ChangeData | undefined {
  const { at } = remark;
  if (!at) return undefined;
  const find = (number: number): ChangeData | undefined =>
    lines.find((line) => numberOf(line, at.side) === number);
  if (remark.kind === 'earlier' && find(at.line)?.content !== remark.about.quote.split('\n')[0]) {
    return undefined;
  }
  return find(at.endLine);
}
