import type { RunToStart } from '../../domain/run/orchestration';
import type { RunStatus } from '../../domain/run/status';
import { selectUnfinishedChildren } from '../../store/children';
import type { Db } from '../../store/database';

/** What Temporal is to do for a run that has children. */
export type Progress =
  | { finished: RunStatus }
  /** `through` is the `after` of the next call. */
  | { start: RunToStart[]; through: number; waitMs?: number };

/** Has the unfinished children started that were created after `after`, and then waits for a change or for `until`. */
export async function startAndWait(db: Db, runId: string, after: number, until?: number): Promise<Progress> {
  const children = await selectUnfinishedChildren(db, runId, after);
  return {
    start: children.map(({ position, ...child }) => child),
    through: children.at(-1)?.position ?? after,
    waitMs: until && Math.max(until - Date.now(), 1),
  };
}
