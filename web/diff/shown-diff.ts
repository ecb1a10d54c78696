import type { ViewType } from 'react-diff-view';
import type { Side } from '../../domain/review/comment';
import type { FileQuery } from '../../domain/review/file';
import type { FileChange } from './patch';

/** Which diff is shown, and how. */
export interface ShownDiff {
  runId: string;
  since: string | undefined;
  layout: ViewType;
  generated: string[] | undefined;
}

export function fileQuery({ since }: ShownDiff, { paths }: FileChange, side: Side): FileQuery {
  return { path: paths[side] ?? '', side, since };
}
