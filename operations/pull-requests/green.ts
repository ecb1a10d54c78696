import { nodesOf, type StoredRun } from '../../domain/run/stored';
import { hasGateAfter } from '../../domain/workflow/later-gates';
import { loadGroupsAbove } from '../../store/children';
import type { Db } from '../../store/database';
import { failsOnBase } from '../../store/pull-requests';
import { loadJudges } from '../../store/receipts';
import { loadRun } from '../../store/runs';

/** Whether the gates that have passed a pushed commit, in the tree of `rootRunId`, are the last word on it. */
export async function mayShowGreen(
  db: Db,
  pusher: StoredRun,
  rootRunId: string,
  commit: string,
): Promise<boolean> {
  return (
    !(await failsOnBase(db, pusher.projectId, commit)) &&
    !(await lacksLaterGate(db, pusher, rootRunId, commit))
  );
}

/** Whether a gate after the push is still to judge the commit, or the tree has ended before one did. */
export async function lacksLaterGate(
  db: Db,
  pusher: StoredRun,
  rootRunId: string,
  commit: string,
): Promise<boolean> {
  if (pusher.type !== 'end' || !hasGateAfter(nodesOf(await loadGroupsAbove(db, pusher)))) return false;
  const root = await loadRun(db, rootRunId);
  if (root.status === 'succeeded') return false;
  const judges = root.finishedAt ? await loadJudges(db, rootRunId, commit) : [];
  return !judges.some(
    ({ run }) => run.position > pusher.position && (run.type === 'sandbox' || run.type === 'proof'),
  );
}
