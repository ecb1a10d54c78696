import type { LeftAside } from '../domain/run/left-aside';
import type { Turn } from '../domain/run/turn';
import { type Chunks, findBlob, insertWithBlob, type OpenBlob } from './blobs';
import type { Db } from './database';

export async function insertLeftAside(db: Db, aside: LeftAside, turn: number, patch: Chunks): Promise<void> {
  const { runId, number, ...summary } = aside;
  await insertWithBlob(
    db,
    'left_aside',
    { run_id: runId, number, turn, summary: JSON.stringify(summary) },
    patch,
  );
}

export function countAsideBefore(db: Db, { id: runId, turn }: Turn): Promise<number> {
  return db.leftAside.count({ where: { runId, turn: { lt: turn } } });
}

export function findAsidePatch(db: Db, runId: string, number: number): Promise<OpenBlob | undefined> {
  return findBlob(db, 'left_aside', { run_id: runId, number });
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
