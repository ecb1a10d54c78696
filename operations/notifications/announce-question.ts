// Called in the transactions that open and close a question. A worker tells people afterwards.
import type { Question } from '../../domain/run/message';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { enqueue, retryNow } from '../../store/jobs';
import { threadOf } from '../issues/thread';
import { itemOrRootOf } from '../work/repository';
import { notifyOfQuestion } from './notify';

export async function announceQuestion(tx: Db, run: StoredRun, question: Question): Promise<void> {
  await notifyOfQuestion(tx, run, question);
  const thread = threadOf((await itemOrRootOf(tx, run)).input);
  if (thread) await enqueue(tx, { id: question.id, kind: 'question', ownerId: run.rootRunId, data: thread });
}

/** Wakes the job that waits for a reply on the issue, so that it says there what became of the question. */
export function announceQuestionClosed(tx: Db, run: StoredRun): Promise<void> {
  return retryNow(tx, run.rootRunId);
}
