import { isReview } from '../../domain/policy/review';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { loadRun, loadRuns } from '../../store/runs';

/** A review has no agent, so whatever is asked of its work goes to the run that did it. Any other run stands for itself. */
export async function workBehind(db: Db, run: StoredRun): Promise<StoredRun> {
  return isReview(run) && run.followUpOfRunId ? loadRun(db, run.followUpOfRunId) : run;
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
