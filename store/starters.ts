// Who has had a hand in a root run's work, a task or a trigger. It is kept for every project, since a policy may come later.
import type { Scope } from '../domain/common/shapes';
import type { Db } from './database';
import type { Starter } from './generated/client';

/** `from` are the runs, tasks and triggers whose starters it gets too. */
export async function addStarters(
  db: Db,
  { workspaceId }: Scope,
  subjectId: string,
  { names = [], from = [] }: { names?: string[]; from?: string[] },
): Promise<void> {
  if (names.length + from.length === 0) return;
  await db.$executeRaw`
    INSERT INTO starters (subject_id, name, workspace_id, since)
    SELECT ${subjectId}::uuid, name, ${workspaceId}::uuid, min(since) FROM (
      SELECT name, since FROM starters WHERE subject_id = ANY (${from}::uuid[])
      UNION ALL
      SELECT lower(name), ${new Date().toISOString()}::timestamptz FROM unnest(${names}::text[]) AS name
    ) AS found GROUP BY name
    ON CONFLICT DO NOTHING`;
}

/** Those that start a saved workflow. */
export function selectWorkflowTriggers(
  db: Db,
  { workspaceId }: Scope,
): Promise<{ id: string; workflowId: string | null }[]> {
  return db.trigger.findMany({
    where: { workspaceId, workflowId: { not: null } },
    select: { id: true, workflowId: true },
  });
}

export function selectStarters(db: Db, ...subjectIds: string[]): Promise<Starter[]> {
  return db.starter.findMany({ where: { subjectId: { in: subjectIds } } });
}
