// What Today is read from. The roots of one piece of work have the same coalesce(piece_id, id).
import { CHILDREN } from '../domain/batch/rows';
import type { Scope } from '../domain/common/shapes';
import { TRIAL_TITLE } from '../domain/environment/trial';
import { REVIEW } from '../domain/policy/review';
import type { StoredRun } from '../domain/run/stored';
import type { ItemFigures, LandingEnd, Piece, Span, TakenDefault } from '../domain/today/piece';
import { maskTokens } from '../domain/tokens/mask';
import { type Db, withIsoTimes } from './database';
import { Prisma } from './generated/client';
import { loadRuns } from './runs';

/** A review makes no attempt at the work. */
const OF_REVIEW = JSON.stringify({ workflow: { name: REVIEW, builtIn: true } });

/** Of each of the five reasons to be shown, so that none can crowd out another. */
const MAX_PIECES = 200;
/** A webhook's calls may be different jobs. A schedule repeats one, so its latest run says it all. */
const LATEST_OF_A_WEBHOOK = 3;

/** The work that waits for a person, is under way, has an open pull request, or has ended lately. */
export async function selectPieceIds(
  db: Db,
  { workspaceId }: Scope,
  { projectIds, endedSince, failedSince }: Span,
): Promise<{ ids: string[]; isCut: boolean }> {
  const inScope = Prisma.sql`
    root.workspace_id = ${workspaceId}::uuid AND root.deleted_at IS NULL
    AND NOT root.is_background AND root.kind <> 'shell' AND root.title <> ${TRIAL_TITLE}
    AND (${projectIds.length === 0} OR root.project_id = ANY (${projectIds}::uuid[]))`;
  const piece = Prisma.sql`coalesce(root.piece_id, root.id)`;
  const limit = Prisma.sql`LIMIT ${MAX_PIECES + 1}`;

  const rows = await db.$queryRaw<{ ids: string[] }[]>`
    WITH ended AS (
      SELECT ${piece} AS piece, id, kind, status = 'failed' OR outcome IS NOT DISTINCT FROM 'partial' AS has_failed, trigger_kind, finished_at,
        CASE WHEN trigger_kind IN ('schedule', 'webhook') THEN trigger_context ->> 'triggerId' END AS routine, project_id
      FROM runs root
      WHERE ${inScope} AND parent_run_id IS NULL AND finished_at >= least(${endedSince}::timestamptz, ${failedSince})
        AND (status = 'failed' OR outcome = 'partial' OR finished_at >= ${endedSince} OR trigger_kind IN ('schedule', 'webhook'))
    ), routine AS (
      SELECT *, row_number() OVER (PARTITION BY routine, project_id ORDER BY finished_at DESC) AS rank
      FROM ended WHERE routine IS NOT NULL
    ), news AS (
      SELECT piece, has_failed, finished_at FROM ended WHERE routine IS NULL
      UNION ALL
      SELECT piece, has_failed, finished_at FROM routine
      WHERE rank <= CASE trigger_kind WHEN 'webhook' THEN ${LATEST_OF_A_WEBHOOK} ELSE 1 END
        OR kind = 'workflow' AND finished_at >= ${endedSince}
          AND (SELECT spec ->> 'type' FROM runs WHERE id = routine.id) = 'batch'
    )
    SELECT ARRAY(
      SELECT ${piece} FROM runs run JOIN runs root ON root.id = run.root_run_id
      WHERE ${inScope} AND run.status = 'waiting' AND (run.kind = 'human' OR run.question IS NOT NULL)
      GROUP BY 1 ORDER BY min(run.position) ${limit}
    )::text[] AS ids
    UNION ALL SELECT ARRAY(
      SELECT ${piece} FROM runs root
      WHERE ${inScope} AND parent_run_id IS NULL AND finished_at IS NULL
      GROUP BY 1 ORDER BY min(position) ${limit}
    )::text[]
    UNION ALL SELECT ARRAY(
      SELECT ${piece} FROM pull_requests followed
      JOIN runs run ON run.id = followed.run_id JOIN runs root ON root.id = run.root_run_id
      WHERE ${inScope} AND followed.workspace_id = ${workspaceId}::uuid
        AND (state = 'open' OR state IN ('merged', 'closed') AND closed_at >= ${endedSince})
      GROUP BY 1 ORDER BY max(coalesce(closed_at, published_at)) DESC ${limit}
    )::text[]
    UNION ALL SELECT ARRAY(
      SELECT piece FROM news WHERE has_failed AND finished_at >= ${failedSince}
        AND NOT EXISTS (
          SELECT FROM dismissals
          WHERE workspace_id = ${workspaceId}::uuid AND subject = piece::text AND at >= news.finished_at
        )
      GROUP BY 1 ORDER BY max(finished_at) DESC ${limit}
    )::text[]
    UNION ALL SELECT ARRAY(
      SELECT piece FROM news WHERE NOT has_failed AND finished_at >= ${endedSince}
      GROUP BY 1 ORDER BY max(finished_at) DESC ${limit}
    )::text[]`;
  return {
    ids: [...new Set(rows.flatMap(({ ids }) => ids.slice(0, MAX_PIECES)))],
    isCut: rows.some(({ ids }) => ids.length > MAX_PIECES),
  };
}

export function selectPieces(db: Db, ids: string[]): Promise<Piece[]> {
  return db.$queryRaw<Piece[]>`
    SELECT piece.id, coalesce(tasks.title, figures.title) AS title, tasks.archived_at IS NOT NULL AS "isArchived",
      "runIds", attempts, "latestId", published, "totalCostUsd", "unpricedRuns"
    FROM unnest(${ids}::uuid[]) AS piece (id), LATERAL (
      SELECT
        array_agg(id::text ORDER BY position) AS "runIds",
        count(*) FILTER (
          WHERE follow_up_of_run_id IS NULL OR NOT spec @> ${OF_REVIEW}::jsonb
        )::int AS attempts,
        (array_agg(id ORDER BY finished_at IS NULL DESC, position DESC))[1] AS "latestId",
        (array_agg(title ORDER BY position))[1] AS title,
        (array_agg(task_id ORDER BY position DESC))[1] AS "taskId",
        (array_agg(pull_request || jsonb_build_object('runId', id) ORDER BY position DESC)
          FILTER (WHERE pull_request ? 'url'))[1] AS published,
        sum(total_cost_usd) AS "totalCostUsd", sum(unpriced_runs)::int AS "unpricedRuns"
      FROM runs WHERE (id = piece.id OR piece_id = piece.id AND parent_run_id IS NULL) AND deleted_at IS NULL
    ) figures
    LEFT JOIN tasks ON tasks.id = figures."taskId"
    WHERE figures."latestId" IS NOT NULL`;
}

/** The approvals, the agents with a question and the landings that wait in these trees, the oldest first. */
export function loadWaiting(db: Db, rootRunIds: string[]): Promise<StoredRun[]> {
  return loadRuns(db, {
    rootRunId: { in: rootRunIds },
    status: 'waiting',
    OR: [{ kind: 'human' }, { nodeId: CHILDREN.landing }, { question: { not: Prisma.DbNull } }],
  });
}

/** Of each item that has begun in these batches. A visit that a later batch took over counts once. */
export async function selectItemFigures(db: Db, batchIds: string[]): Promise<Map<string, ItemFigures>> {
  const rows = await db.$queryRaw<(Omit<ItemFigures, 'at'> & { id: string; at: Date })[]>`
    SELECT coalesce(batch.piece_id, batch.id) || ':' || visit.node_id AS id,
      (array_agg(visit.id ORDER BY visit.position DESC))[1] AS "visitId",
      (array_agg(visit.changes ORDER BY visit.position DESC))[1] AS changes,
      count(*)::int AS attempts, sum(visit.total_cost_usd) AS "totalCostUsd", sum(visit.unpriced_runs)::int AS "unpricedRuns",
      max(coalesce(visit.finished_at, visit.created_at)) AS at
    FROM runs batch JOIN runs visit ON visit.parent_run_id = batch.id
    WHERE batch.id = ANY (${batchIds}::uuid[]) AND visit.kind = 'workflow' AND visit.reused_from_run_id IS NULL
    GROUP BY 1`;
  return new Map(rows.map(({ id, ...figures }) => [id, withIsoTimes(figures)]));
}

/** A reused run ended when its original did. */
export async function selectLandingEnds(db: Db, ids: string[]): Promise<Map<string, LandingEnd>> {
  const rows = await db.$queryRaw<{ id: string; at: Date; hasFailed: boolean }[]>`
    SELECT run.id, original.finished_at AS at, original.status = 'failed' AS "hasFailed"
    FROM runs run JOIN runs original ON original.id = coalesce(run.reused_from_run_id, run.id)
    WHERE run.id = ANY (${ids}::uuid[]) AND original.finished_at IS NOT NULL`;
  return new Map(rows.map(({ id, ...end }) => [id, withIsoTimes(end)]));
}

/** The questions that nobody answered, in these root runs and the earlier ones of their pieces. */
export async function selectTakenDefaults(db: Db, rootRunIds: string[]): Promise<TakenDefault[]> {
  const rows = await db.$queryRaw<TakenDefault[]>`
    SELECT coalesce(root.piece_id, root.id) AS "pieceId", top.node_id AS key, questions.text AS question, messages.text AS answer
    FROM runs latest JOIN runs root ON root.position <= latest.position
      AND (root.id = coalesce(latest.piece_id, latest.id) OR root.piece_id = latest.piece_id AND root.parent_run_id IS NULL)
    JOIN runs run ON run.root_run_id = root.id
    JOIN messages ON messages.run_id = run.id AND messages.kind = 'default'
    JOIN questions ON questions.id = messages.question_id
    LEFT JOIN runs top ON top.id = run.ancestor_ids[2]
    WHERE latest.id = ANY (${rootRunIds}::uuid[]) ORDER BY messages.position`;
  return rows.map((row) => ({ ...row, question: maskTokens(row.question), answer: maskTokens(row.answer) }));
}
