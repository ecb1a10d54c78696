// The rows of one item of a batch: its visits, and what people chose for it.
import { conflict } from '../domain/common/refusal';
import type { ChangeSummary } from '../domain/run/run';
import { asNode, type NodeRun, ofType, type StoredRun } from '../domain/run/stored';
import type { Db } from './database';
import { loadPredecessors, loadRuns, lockRun } from './runs';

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

interface VisitResult {
  output: unknown;
  changes: ChangeSummary | null;
  /** The files in which it clashed, if it then passed without any change. */
  unresolved: string[] | null;
}

/** What those visits have left, by id. */
export async function selectVisitResults(db: Db, ids: string[]): Promise<Map<string, VisitResult>> {
  const rows = await db.$queryRaw<(VisitResult & { id: string })[]>`
    SELECT id, output, changes,
      CASE WHEN status = 'succeeded' AND commit = input #>> '{sentBack,commit}'
        THEN input #> '{sentBack,conflicts}' END AS unresolved
    FROM runs WHERE id = ANY (${ids}::uuid[])`;
  return new Map(rows.map(({ id, ...result }) => [id, result]));
}

/** The outputs of the batch's children that have succeeded at that commit. */
export async function selectOutputsAt(db: Db, batchId: string, commit: string): Promise<unknown[]> {
  const where = { parentRunId: batchId, status: 'succeeded', commit } as const;
  return (await db.run.findMany({ where, select: { output: true } })).map(({ output }) => output);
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
  });
  // This one's rows do not say what the deleted one has landed.
  if (next && next.type !== 'batch') {
    throw conflict('The batch went on in a run that has been deleted. Hand the items over again.');
  }
  return next ? lockLatestBatch(tx, next.id) : batch;
}

/** The restart of the batch, or of one that it succeeds. One that has been deleted is no longer of the type `batch`. */
export async function findRestart(db: Db, batch: StoredRun): Promise<StoredRun | undefined> {
  const line = [batch, ...(await loadPredecessors(db, batch))];
  const [restart] = await loadRuns(db, {
    projectId: batch.projectId,
    parentRunId: null,
    OR: line.map(({ id, position }) => ({
      position: { gt: position },
      triggerContext: { path: ['restartOfBatchId'], equals: id },
    })),
  });
  return restart;
}

/** For a request that added a row to a tree, and made no root. */
export async function recordRequest(
  tx: Db,
  id: string,
  request: { idempotencyKey: string; requestHash: string },
): Promise<void> {
  await tx.run.update({ where: { id }, data: request });
}
