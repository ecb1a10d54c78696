import { isReview, wentToReview } from '../../domain/policy/review';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { markContinued } from '../../store/run-state';
import { loadRun, loadRuns } from '../../store/runs';

/** A review has no agent, so whatever is asked of its work goes to the run that did it. Any other run stands for itself. */
export async function workBehind(db: Db, run: StoredRun): Promise<StoredRun> {
  return isReview(run) && run.followUpOfRunId ? loadRun(db, run.followUpOfRunId) : run;
}

/** For a review that has just been made. A task's run names its latest, and the task's status follows that one. */
export async function noteReview(tx: Db, review: StoredRun): Promise<void> {
  const work = await workBehind(tx, review);
  if (wentToReview(work)) await markContinued(tx, work.id, review.id);
}

/** Of the commit, whichever run has asked for it to be published. */
export async function findOpenReview(
  db: Db,
  { projectId, commit }: Pick<StoredRun, 'projectId' | 'commit'>,
): Promise<StoredRun | undefined> {
  if (!commit) return undefined;
  const open = await loadRuns(db, {
    projectId,
    parentRunId: null,
    baseCommit: commit,
    status: { in: ['queued', 'running', 'waiting'] },
    cancelRequestedAt: null,
  });
  return open.find(isReview);
}
