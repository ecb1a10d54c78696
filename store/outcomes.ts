// What usage needs to know of outcomes. domain/usage/outcomes.ts has the rules.
import type { PullRequestLink } from '../domain/publishing/publication';
import type { RunFields } from '../domain/run/stored';
import { deliveredBy, pieceOf } from '../domain/usage/outcomes';
import type { Db } from './database';
import { loadRuns } from './runs';

type Outcome = PullRequestLink['state'];
type Placed = Pick<RunFields, 'pieceId' | 'rootRunId'>;

const PLACE = { pieceId: true, rootRunId: true };

export function findPlace(db: Db, id: string): Promise<Placed | null> {
  return db.run.findUnique({ where: { id }, select: PLACE });
}

export function findPlaceOfLastAttempt(db: Db, taskId: string): Promise<Placed | null> {
  return db.run.findFirst({ where: { taskId }, orderBy: { attempt: 'desc' }, select: PLACE });
}

export async function isMerged(db: Db, id: string): Promise<boolean> {
  return (await db.piece.count({ where: { id, outcome: 'merged' } })) > 0;
}

/** For the pieces that these runs are part of. One that is merged stays so. */
export async function recordOutcome(tx: Db, runIds: string[], outcome: Outcome): Promise<void> {
  const runs = await tx.run.findMany({ where: { id: { in: runIds } }, select: PLACE });
  const ids = [...new Set(runs.map(pieceOf))].sort();
  await tx.$executeRaw`
    INSERT INTO pieces SELECT unnest(${ids}::uuid[]), ${outcome}
    ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome WHERE pieces.outcome <> 'merged'`;
}

/** Of the pushes that one task, schedule or batch has made to a pull request, the last says whose work is in it. */
export async function recordOutcomeOfPullRequest(
  tx: Db,
  projectId: string,
  { number, url, state }: PullRequestLink,
): Promise<void> {
  const pushes = await tx.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT ON (owner_id) run_id AS id FROM publications JOIN runs ON runs.id = run_id
    WHERE publications.project_id = ${projectId}::uuid AND pull_request_number = ${number}
      AND pull_request ->> 'url' = ${url} AND pushed_at IS NOT NULL
    ORDER BY owner_id, publications.position DESC`;
  const pushers = await loadRuns(tx, { id: { in: pushes.map(({ id }) => id) } });
  await recordOutcome(tx, pushers.flatMap(deliveredBy), state);
}

// A reused agent's row is in an earlier tree, whose lock is not held. Only usage reads `rejectedBy`.

export async function markRejected(tx: Db, ids: string[], nodeId: string): Promise<void> {
  await tx.run.updateMany({ where: { id: { in: ids } }, data: { rejectedBy: nodeId } });
}

export async function withdrawRejection(tx: Db, ids: string[], nodeId: string): Promise<void> {
  await tx.run.updateMany({ where: { id: { in: ids }, rejectedBy: nodeId }, data: { rejectedBy: null } });
}

/** For the agents of these visits of a batch's items, or of the visits that they stand for. */
export async function markItemsRejected(tx: Db, visitIds: string[], nodeId: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE runs SET rejected_by = ${nodeId} WHERE kind = 'agent' AND rejected_by IS NULL AND parent_run_id IN (
      SELECT coalesce(reused_from_run_id, id) FROM runs WHERE id = ANY (${visitIds}::uuid[])
    )`;
}
