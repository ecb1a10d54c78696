import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';

/** The root's log is the one that a person follows. */
export async function tellRunAndRoot(db: Db, run: StoredRun, step: string, text: string): Promise<void> {
  for (const id of new Set([run.id, run.rootRunId])) {
    await appendOnce(db, id, `${step}:${run.id}`, [{ type: 'notice', text }]);
  }
}
