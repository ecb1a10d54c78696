// What a receipt is made from.
import type { Judge } from '../domain/receipt/evidence';
import type { Db } from './database';
import type { Prisma } from './generated/client';
import { loadRuns } from './runs';

export async function insertTree(db: Db, projectId: string, commit: string, tree: string): Promise<void> {
  await db.tree.createMany({ data: { projectId, commit, tree }, skipDuplicates: true });
}

export async function findTree(db: Db, projectId: string, commit: string): Promise<string | null> {
  return (await db.tree.findUnique({ where: { projectId_commit: { projectId, commit } } }))?.tree ?? null;
}

export async function loadJudges(db: Db, runId: string, commit: string): Promise<Judge[]> {
  return (await loadJudgesOfEach(db, [{ runId, commit }]))[0] ?? [];
}

/**
 * For each run, the gates and people below it that have judged a commit, in order. A reused run counts as its original,
 * since a revision's copy stands at a commit that the original never saw.
 * A gate that was cancelled counts too, unless it was in a race, where all but one branch are.
 */
export async function loadJudgesOfEach(
  db: Db,
  wanted: { runId: string; commit: string }[],
): Promise<Judge[][]> {
  const rows = await db.$queryRaw<{ index: number; id: string; path: string }[]>`
    WITH RECURSIVE tree AS (
      SELECT index::int - 1 AS index, wanted ->> 'commit' AS judged, id, kind, ''::text AS path, FALSE AS in_race
      FROM jsonb_array_elements(${JSON.stringify(wanted)}::jsonb) WITH ORDINALITY AS given (wanted, index)
      JOIN runs ON id = (wanted ->> 'runId')::uuid
      UNION
      SELECT index, judged, coalesce(child.reused_from_run_id, child.id), child.kind, tree.path || '/' || child.node_id,
        tree.in_race OR child.spec @> '{"node": {"pick": "first"}}'
      FROM tree JOIN runs child ON child.parent_run_id = tree.id
      WHERE tree.kind = 'workflow' AND child.kind IN ('workflow', 'gate', 'human')
    )
    SELECT index, id, path FROM tree JOIN runs USING (id)
    WHERE tree.kind IN ('gate', 'human') AND spec ->> 'type' IN ('sandbox', 'proof', 'checks', 'human')
      AND (status IN ('succeeded', 'failed') OR status = 'cancelled' AND tree.kind = 'gate' AND NOT in_race)
      AND coalesce(
        spec -> 'candidates' @> jsonb_build_array(jsonb_build_object('commit', judged)),
        coalesce(commit, base_commit) = judged
      )
    ORDER BY position`;
  const runs = new Map(
    (await loadRuns(db, { id: { in: rows.map(({ id }) => id) } })).map((run) => [run.id, run]),
  );
  const judges = wanted.map((): Judge[] => []);
  for (const { index, id, path } of rows) {
    const run = runs.get(id);
    if (run) judges[index]?.push({ run, path });
  }
  return judges;
}

/** Of some items, in a batch and in those that it has taken over from. */
export function selectVisitCosts(
  db: Db,
  batchIds: string[],
  keys: string[],
): Promise<{ id: string; nodeId: string | null; totalCostUsd: number }[]> {
  return db.run.findMany({
    where: { parentRunId: { in: batchIds }, kind: 'workflow', nodeId: { in: keys } },
    select: { id: true, nodeId: true, totalCostUsd: true },
  });
}

/** The runs of some trees, or of only some items' visits in them. */
export function runsOf(trees: { rootRunId: string }[], visitIds?: string[]): Prisma.RunWhereInput {
  return {
    rootRunId: { in: trees.map(({ rootRunId }) => rootRunId) },
    ancestorIds: visitIds && { hasSome: visitIds },
  };
}

export async function selectModels(db: Db, run: Prisma.RunWhereInput): Promise<string[]> {
  const rows = await db.modelUsage.groupBy({ by: 'model', where: { run }, orderBy: { model: 'asc' } });
  return rows.map(({ model }) => model);
}
