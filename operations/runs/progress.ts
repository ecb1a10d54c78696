import type { Ending, NewChildren } from '../../domain/run/orchestration';
import type { StoredRun } from '../../domain/run/stored';
import { selectUnfinishedChildren } from '../../store/children';
import type { Db } from '../../store/database';
import { setWakeDue } from '../../store/run-state';
import { lockRun } from '../../store/runs';

/** What Temporal is to do for a run that has children. */
export type Progress = Ending | (NewChildren & { waitMs?: number });

/** Locks a run whose workflow is awake, and so needs no waking for what has happened so far. */
export async function lockAwakeRun(tx: Db, runId: string): Promise<StoredRun> {
  const run = await lockRun(tx, runId);
  if (run.wakeDueAt) await setWakeDue(tx, [runId], false);
  return run;
}

/** Has the unfinished children started that were created after `after`, and then waits for a change or for `until`. */
export async function startAndWait(db: Db, runId: string, after: number, until?: number): Promise<Progress> {
  const children = await selectUnfinishedChildren(db, runId, after);
  return {
    start: children.map(({ position, ...child }) => child),
    through: children.at(-1)?.position ?? after,
    waitMs: until && Math.max(until - Date.now(), 1),
  };
}
