// A tree is pruned as a whole, once its root has ended long enough ago. Its runs' rows always stay.
import { removeUnusedArtifacts } from './artifacts';
import type { Database, Db } from './database';

const TREES_AT_ONCE = 200;

/** Returns how many trees it pruned. Each log is left with one event that says what became of it. */
export async function pruneLogs(db: Database, before: Date, notice: string): Promise<number> {
  const rootIds = await expiredRoots(db, before, { logPrunedAt: null });
  for (const rootId of rootIds) {
    await db.$transaction(async (tx) => {
      await tx.message.deleteMany({ where: { run: { rootRunId: rootId } } });
      await tx.question.deleteMany({ where: { run: { rootRunId: rootId } } });
      await tx.$executeRaw`SET LOCAL runtree.pruning = on`;
      await tx.$executeRaw`
        WITH pruned AS (
          UPDATE runs SET log_pruned_at = now(), last_seq = last_seq + 1
          WHERE root_run_id = ${rootId}::uuid AND log_pruned_at IS NULL RETURNING id, last_seq
        ), removed AS (
          DELETE FROM events USING pruned WHERE run_id = pruned.id
        ), forgotten AS (
          DELETE FROM sandbox_facts USING pruned WHERE run_id = pruned.id
        )
        INSERT INTO events (run_id, seq, at, type, text, data)
        SELECT id, last_seq, now(), 'notice', ${notice}, '{}' FROM pruned`;
    });
  }
  return rootIds.length;
}

/** Returns how many trees it pruned. */
export async function pruneWork(db: Database, before: Date): Promise<number> {
  const rootIds = await expiredRoots(db, before, { workPrunedAt: null });
  if (rootIds.length === 0) return 0;
  await db.$transaction(async (tx) => {
    // A follow-up takes the same lock, so it is either refused or seen below.
    await tx.$executeRaw`
      SELECT pg_advisory_xact_lock(hashtextextended(id::text, 0)) FROM unnest(${rootIds}::uuid[]) AS id`;
    await removeWork(tx, rootIds);
  });
  return rootIds.length;
}

/** Commits stay for as long as any run that is kept began or ended at them. The caller holds the trees' locks. */
export async function removeWork(tx: Db, rootIds: string[]): Promise<void> {
  await tx.run.updateMany({ where: { rootRunId: { in: rootIds } }, data: { workPrunedAt: new Date() } });
  await tx.$executeRaw`
    WITH pruned AS (
      SELECT project_id, commit, base_commit, turn_commits FROM runs WHERE root_run_id = ANY (${rootIds}::uuid[])
    ), unused AS (
      SELECT project_id, unnest(ARRAY[commit, base_commit] || turn_commits) AS commit FROM pruned
      EXCEPT
      SELECT project_id, unnest(ARRAY[commit, base_commit] || turn_commits) FROM runs
      WHERE work_pruned_at IS NULL AND project_id IN (SELECT project_id FROM pruned)
    ), packs AS (
      DELETE FROM work USING unused WHERE work.project_id = unused.project_id AND work.commit = unused.commit
    )
    DELETE FROM diffs USING unused WHERE diffs.project_id = unused.project_id AND to_commit = unused.commit`;
  await removeUnusedArtifacts(tx);
  await tx.leftAside.deleteMany({ where: { run: { rootRunId: { in: rootIds } } } });
  // A batch's successor goes on in the conversations of the visits that it has taken over.
  await tx.$executeRaw`
    DELETE FROM conversations USING runs WHERE run_id = runs.id AND work_pruned_at IS NOT NULL
      AND NOT EXISTS (SELECT FROM runs kept WHERE kept.follow_up_of_run_id = run_id AND kept.work_pruned_at IS NULL)
      AND NOT EXISTS (SELECT FROM runs kept WHERE kept.reused_from_run_id = runs.ancestor_ids[2] AND kept.work_pruned_at IS NULL)`;
}

export async function pruneSnapshots(db: Db, before: Date): Promise<void> {
  await db.$executeRaw`
    DELETE FROM snapshots WHERE created_at < ${before} AND NOT EXISTS (
      SELECT FROM runs
      WHERE project_id = snapshots.project_id AND parent_run_id IS NULL AND work_pruned_at IS NULL
        AND spec ->> 'snapshotId' = snapshots.id::text
    )`;
}

async function expiredRoots(
  db: Db,
  before: Date,
  unpruned: { logPrunedAt: null } | { workPrunedAt: null },
): Promise<string[]> {
  // An unfinished replay may still copy steps from the run that it replays.
  const replays = await db.run.findMany({
    where: {
      parentRunId: null,
      status: { in: ['queued', 'running', 'waiting'] },
      replayOfRunId: { not: null },
    },
    select: { replayOfRunId: true },
  });
  const replayed = replays.flatMap(({ replayOfRunId }) => replayOfRunId ?? []);
  const roots = await db.run.findMany({
    where: { parentRunId: null, finishedAt: { lt: before }, id: { notIn: replayed }, ...unpruned },
    select: { id: true },
    orderBy: { position: 'asc' },
    take: TREES_AT_ONCE,
  });
  return roots.map(({ id }) => id);
}
