// A batch, read narrowly: it has hundreds of children, and is read at every step.
import {
  type BatchHead,
  type BatchRows,
  batchRows,
  CHILDREN,
  NEEDS_OF,
  type Row,
} from '../domain/batch/rows';
import type { Spender } from '../domain/batch/budget';
import type { Db } from './database';

/** Undefined for a run that is no batch. */
export async function selectBatchRows(db: Db, id: string): Promise<BatchRows | undefined> {
  const [head] = await db.$queryRaw<BatchHead[]>`
    SELECT status::text, cancel_requested_at IS NOT NULL AS "isCancelled", origin_commit AS "originCommit",
      (extract(epoch FROM finished_at) * 1000)::float8 AS "finishedAt", output ->> 'stall' AS stall,
      total_cost_usd AS "spentUsd", settings.land, settings.concurrency, settings."budgetUsd", settings."readyBy",
      (SELECT jsonb_agg(to_jsonb(item) - 'ordinality' ORDER BY ordinality) FROM ROWS FROM (
        jsonb_to_recordset(settings.items) AS (key text, title text, needs jsonb, issue jsonb)
      ) WITH ORDINALITY AS item) AS items
    FROM runs, jsonb_to_record(spec)
      AS settings (type text, land text, concurrency int, "budgetUsd" float8, "readyBy" text, items jsonb)
    WHERE id = ${id}::uuid AND settings.type = 'batch'`;
  return head && batchRows(head, await selectChildren(db, id));
}

/** Long lists are read only where they can still matter, or each step would read a square of the items. */
async function selectChildren(db: Db, id: string): Promise<Row[]> {
  const rows = await db.$queryRaw<(Row & { details: object | null })[]>`
    WITH latest AS (
      SELECT node_id, max(position) AS position FROM runs WHERE parent_run_id = ${id}::uuid GROUP BY node_id
    ), questions AS (
      SELECT ancestor_ids[2] AS visit_id, min(question ->> 'text') AS text FROM runs
      WHERE root_run_id = ${id}::uuid AND status = 'waiting' AND question ->> 'text' IS NOT NULL GROUP BY 1
    )
    SELECT coalesce(run.reused_from_run_id, run.id) AS id, run.id AS "ownId", run.node_id AS "nodeId", run.kind::text,
      run.position::float8, run.status::text, run.outcome, run.failure, run.decided_by AS "decidedBy",
      run.origin_commit AS "originCommit", run.base_commit AS "baseCommit", run.commit,
      coalesce(original.pull_request, run.pull_request) AS "pullRequest",
      coalesce(original.total_cost_usd, run.total_cost_usd) AS "costUsd",
      run.cancel_requested_at IS NOT NULL AS "isCancelled",
      (extract(epoch FROM run.created_at) * 1000)::float8 AS "createdAt",
      (extract(epoch FROM run.finished_at) * 1000)::float8 AS "finishedAt",
      (extract(epoch FROM original.finished_at) * 1000)::float8 AS "originalFinishedAt",
      CASE
        WHEN run.kind = 'workflow' THEN jsonb_build_object(
          'cause', run.input #> '{sentBack,cause}', 'question', questions.text,
          'conflicts', CASE WHEN run.finished_at IS NULL THEN run.input #> '{sentBack,conflicts}' END)
        WHEN run.node_id IN (${CHILDREN.base}, ${CHILDREN.verification}) THEN
          jsonb_build_object('unverified', coalesce(run.output -> 'unverified', '[]'), 'afresh', run.spec -> 'afresh')
        WHEN run.node_id = ${CHILDREN.approval} THEN jsonb_build_object(
          'offer', CASE WHEN run.position = latest.position THEN run.spec -> 'offer' END, 'decided', run.output)
        WHEN run.node_id = ${CHILDREN.landing} THEN run.spec
        WHEN run.kind = 'gate' AND run.position = latest.position AND run.position > coalesce(needing.position, 0) THEN
          jsonb_build_object('runIds', jsonb_path_query_array(run.spec, '$.patches[*].runId'), 'output', run.output)
        WHEN run.kind = 'gate' THEN '{"runIds": null, "output": null}'
        ELSE jsonb_build_object('comment', run.comment)
      END AS details
    FROM runs run JOIN latest USING (node_id)
      LEFT JOIN latest needing ON ${NEEDS_OF} || needing.node_id = run.node_id
      LEFT JOIN runs original ON original.id = run.reused_from_run_id
      LEFT JOIN questions ON questions.visit_id = run.id
    WHERE run.parent_run_id = ${id}::uuid ORDER BY run.position`;
  return rows.map(({ details, ...row }) => ({ ...details, ...row }));
}

/** As `lockRun`, without loading the items' prompts. */
export async function lockBatch(tx: Db, id: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${id}::text, 0))`;
}

/** Undefined unless the root is a batch with a budget. */
export async function findBatchBudget(
  db: Db,
  rootRunId: string,
): Promise<{ title: string; usd: number } | undefined> {
  const [budget] = await db.$queryRaw<{ title: string; usd: number }[]>`
    SELECT title, (spec ->> 'budgetUsd')::float8 AS usd FROM runs
    WHERE id = ${rootRunId}::uuid AND spec ->> 'budgetUsd' IS NOT NULL`;
  return budget;
}

/** Where an item's visit stands among the others. */
export async function readSpender(db: Db, visitId: string): Promise<Spender> {
  const [spender] = await db.$queryRaw<[Spender]>`
    SELECT own.input -> 'sentBack' IS NOT NULL AS "isSentBack",
      finished = 0 AND ahead > 0 AS "isBehindTheFirst", finished = 0 AND stopped > 0 AS "isLastChance"
    FROM runs own, LATERAL (
      SELECT count(*) FILTER (WHERE outcome = 'succeeded') AS finished,
        count(*) FILTER (WHERE status = 'running' AND position < own.position) AS ahead,
        count(*) FILTER (WHERE failure ->> 'code' = 'budget_exceeded' AND finished_at <= own.created_at) AS stopped
      FROM runs WHERE parent_run_id = own.parent_run_id AND kind = 'workflow' AND reused_from_run_id IS NULL
    ) others
    WHERE own.id = ${visitId}::uuid`;
  return spender;
}

/** For a visit that the batch has sent back: what its item has cost since somebody last asked for work on it. */
export async function readCostBeforeMending(db: Db, visitId: string): Promise<number> {
  const [{ usd }] = await db.$queryRaw<[{ usd: number }]>`
    WITH visits AS (
      SELECT other.id, other.position, other.total_cost_usd, other.input #>> '{sentBack,cause}' AS cause
      FROM runs own JOIN runs other USING (parent_run_id, node_id)
      WHERE own.id = ${visitId}::uuid AND other.position <= own.position
    )
    SELECT coalesce(sum(total_cost_usd), 0)::float8 AS usd FROM visits WHERE id <> ${visitId}::uuid
      AND position >= (SELECT max(position) FROM visits WHERE coalesce(cause, '') NOT IN ('clash', 'together'))`;
  return usd;
}
