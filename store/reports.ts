// A report is a run's result, to be posted on an issue or a pull request. Nothing but its job is stored.
import { randomUUID } from 'node:crypto';
import type { Thread } from '../domain/forge/forge';
import type { Db } from './database';
import { Prisma } from './generated/client';
import { enqueue } from './jobs';

export const RUN_HAS_ENDED = Prisma.sql`EXISTS (SELECT FROM runs WHERE id = jobs.id AND finished_at IS NOT NULL)`;

/** A run's own report has the run's id. One that a batch makes on its way has another, and need not wait. */
export const REPORT_IS_DUE = Prisma.sql`jobs.id <> jobs.owner_id OR ${RUN_HAS_ENDED}`;

export function insertInterimReport(db: Db, batchId: string): Promise<void> {
  return enqueue(db, { id: randomUUID(), kind: 'report', ownerId: batchId });
}

/** A batch has no thread: each of its items has its own. */
export function insertReport(db: Db, runId: string, thread?: Thread): Promise<void> {
  return enqueue(db, { id: runId, kind: 'report', ownerId: runId, data: thread });
}
