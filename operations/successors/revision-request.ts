// What is asked of published work, and the ways in which that is refused.
import { conflict, Refusal } from '../../domain/common/refusal';
import { counted, KB, shorten, storable } from '../../domain/common/text';
import type { Revision } from '../../domain/publishing/publication';
import type { StoredRun } from '../../domain/run/stored';
import type { Remark } from '../../domain/trigger/git-texts';

const MAX_TEXT_LENGTH = 64 * KB;

export interface RevisionRequest extends Pick<Revision, 'cause' | 'text'> {
  /** The commit that was judged, where only the branch's latest may count. */
  commit?: string;
  /** The commit that the pull request is at. */
  head?: string;
  /** The parts of a review's `text`. */
  remarks?: Remark[];
  /** Comments on lines, in place of `text`. Each is answered by one revision only. */
  comments?: (Remark & { id: number })[];
  /** How many revisions one piece of work may have. */
  max: number;
}

/** The same request may be granted once the run that is at work on the branch has ended. */
export class BranchBusy extends Refusal {}

export class BoundReached extends Refusal {
  constructor(work: string, max: number) {
    super('conflict', `${work} has had its ${counted(max, 'follow-up')}. A person has to take it from here.`);
  }
}

export function notLatest(pushed: string): Refusal {
  return conflict(`${pushed} is not the latest commit that Runtree pushed there.`);
}

export function revisionText(text: string): string {
  return shorten(storable(text), MAX_TEXT_LENGTH);
}

export function unanswered<Comment extends { id: number }>(
  comments: Comment[],
  runs: StoredRun[],
): Comment[] {
  const answered = new Set(runs.flatMap(({ input }) => input.revision?.commentIds ?? []));
  const left = comments.filter(({ id }) => !answered.has(id));
  if (left.length === 0) throw conflict('Each of these comments has been answered or resolved.');
  return left;
}
