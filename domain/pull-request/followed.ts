import type { Scope } from '../common/shapes';
import type { PullRequestLink } from '../publishing/publication';
import type { BaseCheckOutput } from './base-check';

/** What a base check has shown. After `base_failed` the work fails only as the base does by itself. */
export type Standing = BaseCheckOutput['standing'];

export const FAILING: Standing[] = ['conflict', 'failed', 'base_failed'];

/** A pull request that Runtree has published to. */
export interface FollowedPullRequest extends PullRequestLink, Scope {
  id: string;
  projectId: string;
  branch: string;
  base: string;
  /** When Runtree saw that it was merged or closed. */
  closedAt: Date | null;
  /** When the forge is next asked about it. Null once it is no longer followed. */
  readDueAt: Date | null;

  /** The run that last published to it, with the commit that it pushed. */
  runId: string;
  commit: string;
  publishedAt: Date;

  /** Where its branch and its base were last seen. A `head` other than `commit` has somebody else's commits. */
  head: string;
  baseCommit: string;
  /** Since when either has been ahead of the last check. */
  behindSince: Date | null;
  checkDueAt: Date | null;
  /** The check that is under way, or whose result has yet to be acted on. */
  openCheckRunId: string | null;
  /** The latest check of `commit` that gave a result, and that result. */
  checkRunId: string | null;
  standing: Standing | null;
  checkedAt: Date | null;
  /** A commit goes back to its agent once at most. While it is `due`, that waits for a run on the branch to end. */
  sendBack: 'allowed' | 'due' | 'over';
}
