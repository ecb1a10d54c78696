// What a receipt is made from.
import type { Judge } from '../domain/receipt/evidence';
import type { Db } from './database';
import { loadRuns } from './runs';

export async function insertTree(db: Db, projectId: string, commit: string, tree: string): Promise<void> {
  await db.tree.createMany({ data: { projectId, commit, tree }, skipDuplicates: true });
}

export async function findTree(db: Db, projectId: string, commit: string): Promise<string | null> {
  return (await db.tree.findUnique({ where: { projectId_commit: { projectId, commit } } }))?.tree ?? null;
}

/**
 * The gates and people of a tree that have judged a commit, in order. A reused run counts as its original,
 * since a revision's copy stands at a commit that the original never saw.
 * A gate that was cancelled counts too, unless it was in a race, where all but one branch are.
 */
export async function loadJudges(db: Db, rootRunId: string, commit: string): Promise<Judge[]> {
  const rows = await db.$queryRaw<{ id: string; path: string }[]>`
    WITH RECURSIVE tree AS (
      SELECT id, kind, ''::text AS path, FALSE AS in_race FROM runs WHERE id = ${rootRunId}::uuid
      UNION
      SELECT coalesce(child.reused_from_run_id, child.id), child.kind, tree.path || '/' || child.node_id,
        tree.in_race OR child.spec @> '{"node": {"pick": "first"}}'
      FROM tree JOIN runs child ON child.parent_run_id = tree.id
      WHERE tree.kind = 'workflow' AND child.kind IN ('workflow', 'gate', 'human')
    )
    SELECT id, path FROM tree JOIN runs USING (id)
    WHERE tree.kind IN ('gate', 'human') AND spec ->> 'type' IN ('sandbox', 'proof', 'checks', 'human')
      AND (status IN ('succeeded', 'failed') OR status = 'cancelled' AND tree.kind = 'gate' AND NOT in_race)
      AND coalesce(spec -> 'candidates' @> ${JSON.stringify([{ commit }])}::jsonb, coalesce(commit, base_commit) = ${commit})`;
  const paths = new Map(rows.map(({ id, path }) => [id, path]));
  const runs = await loadRuns(db, { id: { in: [...paths.keys()] } });
  return runs.map((run) => ({ run, path: paths.get(run.id) ?? '' }));
}

export async function selectModels(db: Db, rootRunIds: string[]): Promise<string[]> {
  const where = { run: { rootRunId: { in: rootRunIds } } };
  const rows = await db.modelUsage.groupBy({ by: 'model', where, orderBy: { model: 'asc' } });
  return rows.map(({ model }) => model);
}
