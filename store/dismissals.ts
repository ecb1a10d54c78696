// Rows are only added, so a transaction that starts a run waits for no other.
import type { Scope } from '../domain/common/shapes';
import type { StoredRun } from '../domain/run/stored';
import { issueSubject } from '../domain/today/piece';
import { FAILURE_MS } from '../domain/today/today';
import type { Db } from './database';

export async function insertDismissals(db: Db, { workspaceId }: Scope, subjects: string[]): Promise<void> {
  await db.dismissal.createMany({ data: subjects.map((subject) => ({ workspaceId, subject })) });
}

/** Work that takes an issue up again stands for that which failed on it before. */
export async function dismissFailuresOnIssue(tx: Db, run: StoredRun): Promise<void> {
  const takesUp =
    (run.type === 'workflow' || (run.type === 'sandbox' && !run.parentRunId)) && !run.reusedFromRunId;
  const number = takesUp && run.spec.issue?.number;
  if (number) await insertDismissals(tx, run, [issueSubject(run.projectId, number)]);
}

/** When each subject was last dismissed. */
export async function selectDismissals(db: Db, { workspaceId }: Scope): Promise<Map<string, string>> {
  const rows = await db.dismissal.findMany({ where: { workspaceId }, orderBy: { at: 'asc' } });
  return new Map(rows.map(({ subject, at }) => [subject, at.toISOString()]));
}

export async function deleteOldDismissals(db: Db): Promise<void> {
  await db.dismissal.deleteMany({ where: { at: { lt: new Date(Date.now() - FAILURE_MS) } } });
}
