// The rows of one item of a batch: its visits, and what people chose for it.
import type { ChangeSummary } from '../domain/run/run';
import { asNode, type NodeRun, ofType, type StoredRun } from '../domain/run/stored';
import type { Db } from './database';
import { loadRuns, lockRun } from './runs';

/** In order of creation. */
export async function loadItemRows(db: Db, batchId: string, key: string): Promise<NodeRun[]> {
  return (await loadRuns(db, { parentRunId: batchId, nodeId: key })).map(asNode);
}

export async function findLastVisit(
  db: Db,
  batchId: string,
  key: string,
): Promise<(NodeRun & StoredRun<'workflow'>) | undefined> {
  return (await loadItemRows(db, batchId, key)).findLast((row) => row.type === 'workflow');
}

/** What those visits have left, by id. */
export async function selectVisitResults(
  db: Db,
  ids: string[],
): Promise<Map<string, { output: unknown; changes: ChangeSummary | null }>> {
  const rows = await db.$queryRaw<{ id: string; output: unknown; changes: ChangeSummary | null }[]>`
    SELECT id, output, changes FROM runs WHERE id = ANY (${ids}::uuid[])`;
  return new Map(rows.map(({ id, ...result }) => [id, result]));
}

/** The visits that answered a review or a check on that branch, in any batch. */
export function loadRevisions(
  db: Db,
  { projectId, branch }: { projectId: string; branch: string },
): Promise<StoredRun[]> {
  return loadRuns(db, {
    projectId,
    kind: 'workflow',
    input: { path: ['revision', 'branch'], equals: branch },
  });
}

/** The batch itself, or the last of those that have taken its items over. Each has at most one such successor. */
export async function lockLatestBatch(tx: Db, batchId: string): Promise<StoredRun<'batch'>> {
  const batch = ofType(await lockRun(tx, batchId), 'batch');
  const [next] = await loadRuns(tx, {
    projectId: batch.projectId,
    position: { gt: batch.position },
    parentRunId: null,
    followUpOfRunId: batchId,
    deletedAt: null,
  });
  return next ? lockLatestBatch(tx, next.id) : batch;
}

/** For a request that added a row to a tree, and made no root. */
export async function recordRequest(
  tx: Db,
  id: string,
  request: { idempotencyKey: string; requestHash: string },
): Promise<void> {
  await tx.run.update({ where: { id }, data: request });
}
