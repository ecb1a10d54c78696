// Called in the transactions that open and close a question. A worker tells people afterwards.
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { retryNow } from '../../store/jobs';
import { notifyOfQuestion } from './notify';

export async function announceQuestion(tx: Db, run: StoredRun, questionId: string): Promise<void> {
  await notifyOfQuestion(tx, run, questionId);
}

/** Wakes the job that waits for a reply on the issue, so that it says there what became of the question. */
export function announceQuestionClosed(tx: Db, run: StoredRun): Promise<void> {
  return retryNow(tx, run.rootRunId);
}
