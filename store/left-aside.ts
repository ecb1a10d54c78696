import type { LeftAside } from '../domain/run/left-aside';
import type { Database, Db } from './database';
import { readLarge, sql, writeLarge } from './large-values';

export async function insertLeftAside(
  db: Database,
  { runId, number, ...summary }: LeftAside,
  patch: Buffer,
): Promise<void> {
  await writeLarge(
    db,
    patch,
    (value) => sql`
      INSERT INTO left_aside (run_id, number, summary, patch)
      VALUES (${runId}::uuid, ${number}, ${JSON.stringify(summary)}::jsonb, ${value}) ON CONFLICT DO NOTHING`,
  );
}

export function findAsidePatch(db: Db, runId: string, number: number): Promise<Buffer | undefined> {
  return readLarge(
    db,
    sql`SELECT patch FROM left_aside WHERE run_id = ${runId}::uuid AND number = ${number}`,
  );
}

/** What was left by a run, by those below it, and by those that it reuses or follows up. Oldest first. */
export async function selectLeftAside(db: Db, runId: string): Promise<LeftAside[]> {
  const rows = await db.$queryRaw<{ aside: LeftAside }[]>`
    WITH RECURSIVE sources (id) AS (
      SELECT ${runId}::uuid
      UNION
      SELECT next.id FROM sources, LATERAL (
        SELECT id FROM runs WHERE parent_run_id = sources.id
        UNION ALL
        SELECT unnest(ARRAY[reused_from_run_id, follow_up_of_run_id]) FROM runs WHERE id = sources.id
      ) AS next WHERE next.id IS NOT NULL
    )
    SELECT summary || jsonb_build_object('runId', run_id, 'number', number) AS aside
    FROM sources JOIN left_aside ON run_id = sources.id JOIN runs ON runs.id = run_id
    ORDER BY position, number`;
  return rows.map(({ aside }) => aside);
}
