import type { Thread } from '../domain/forge/forge';
import type { Db } from './database';

export interface Report {
  runId: string;
  thread: Thread;
  tries: number;
}

export async function insertReport(db: Db, runId: string, thread: Thread): Promise<void> {
  await db.report.createMany({ data: { runId, thread: { ...thread } }, skipDuplicates: true });
}

/** Takes a report whose run has ended, and puts its next try off: two minutes, then twice as long each time. */
export async function claimReport(db: Db): Promise<Report | undefined> {
  const [report] = await db.$queryRaw<Report[]>`
    UPDATE reports SET tries = tries + 1, due_at = now() + interval '2 minutes' * 2 ^ least(tries, 10)
    WHERE run_id = (
      SELECT run_id FROM reports JOIN runs ON runs.id = run_id
      WHERE due_at <= now() AND finished_at IS NOT NULL
      ORDER BY due_at LIMIT 1 FOR UPDATE OF reports SKIP LOCKED
    )
    RETURNING run_id AS "runId", thread, tries`;
  return report;
}

export async function deleteReport(db: Db, runId: string): Promise<void> {
  await db.report.deleteMany({ where: { runId } });
}
