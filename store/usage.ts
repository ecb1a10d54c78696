import { AGENTS } from '../domain/agent/agent';
import { type Holder, isWorkspace } from '../domain/common/shared';
import type { MonthlyBudget, OrganisationGrouping, Sums } from '../domain/usage/usage';
import type { Database, Db } from './database';
import { selectWorkspacesIn } from './workspaces';

/** The row of the total has no grouping. A day's key is its place in `dayStarts`, from 1. */
export type UsageRow = Sums & { grouping: OrganisationGrouping | null; key: string; name: string };

const DEFAULT_MODELS = Object.fromEntries(
  Object.entries(AGENTS).map(([name, { defaultModel }]) => [name, defaultModel]),
);

/**
 * Sums the runs of agents that use a model, by the time at which they began. The copy that a replay makes of a run
 * is left out. An agent has no runs below it, so its total is its own cost, and unlike `cost_usd` outlives an unpriced call.
 * A run counts under the model that cost it most, or took most tokens if a price is missing, or else under the one it named.
 * A piece of work counts with one of its runs: the last whose commit was pushed, or else that changed something. That may be after `end`.
 */
export async function sumUsage(
  db: Database,
  holder: Holder,
  { dayStarts, end, projectId = null }: { dayStarts: Date[]; end: Date; projectId?: string | null },
): Promise<UsageRow[]> {
  const workspaceIds = await workspaceIdsOf(db, holder);
  const query = db.$queryRaw<UsageRow[]>`
    WITH worked AS (
      SELECT runs.project_id, position, status, started_at, cost_usd, total_cost_usd,
        spec->>'agent' AS agent,
        coalesce(
          (
            SELECT model FROM model_usage WHERE run_id = runs.id
            ORDER BY CASE WHEN runs.cost_usd IS NOT NULL THEN usd END DESC, tokens DESC, model LIMIT 1
          ),
          spec->>'model', ${JSON.stringify(DEFAULT_MODELS)}::jsonb->>(spec->>'agent'), ''
        ) AS model,
        (usage->>'inputTokens')::float8 + (usage->>'outputTokens')::float8 AS tokens,
        greatest(date_part('epoch', finished_at - started_at) * 1000 - waited_ms, 0) AS ms,
        coalesce(piece_id, root_run_id) AS piece,
        rejected_by IS NOT NULL AS is_rejected,
        CASE WHEN commit = base_commit OR commit IS NULL THEN 0 WHEN pushed.commit_id IS NULL THEN 1 ELSE 2 END AS part,
        visit > 1 OR follow_up_of_run_id IS NOT NULL AND (
          SELECT (continued_in_run_id IS NULL OR status = 'succeeded') AND coalesce(piece_id, root_run_id) = coalesce(runs.piece_id, runs.root_run_id)
          FROM runs before WHERE before.id = runs.follow_up_of_run_id
        ) AS is_sent_back
      FROM runs LEFT JOIN (SELECT DISTINCT commit AS commit_id FROM publications) pushed ON commit_id = commit
      WHERE workspace_id = ANY (${workspaceIds}::uuid[]) AND kind = 'agent' AND spec->>'agent' <> 'command'
        AND reused_from_run_id IS NULL AND started_at >= ${dayStarts[0]}
        AND (${projectId}::uuid IS NULL OR project_id = ${projectId}::uuid)
    ), ranked AS (
      SELECT *, row_number() OVER piece = 1 AS has_piece, bool_or(is_sent_back) OVER piece AS was_sent_back FROM worked
      WINDOW piece AS (PARTITION BY piece ORDER BY part DESC, position DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    ), counted AS (
      SELECT ranked.*, outcome, workspaces.id AS workspace_id, workspaces.name AS workspace_name,
        CASE WHEN ${isWorkspace(holder)} THEN '' ELSE workspaces.name || '/' END || projects.name AS project_name,
        status = 'succeeded' AND (is_rejected OR outcome = 'closed') IS TRUE AS rejected,
        width_bucket(started_at, ${dayStarts}::timestamptz[]) AS day
      FROM ranked JOIN projects ON projects.id = project_id JOIN workspaces ON workspaces.id = projects.workspace_id
        LEFT JOIN pieces ON pieces.id = piece
      WHERE started_at < ${end}
    )
    SELECT
      CASE 0
        WHEN grouping(agent) THEN 'agent' WHEN grouping(model) THEN 'model'
        WHEN grouping(project_id) THEN 'project' WHEN grouping(day) THEN 'day'
        WHEN grouping(workspace_id) THEN 'workspace'
      END AS "grouping",
      concat(agent, model, project_id, day, workspace_id) AS key,
      concat(agent, model, project_name, workspace_name) AS name,
      count(*)::int AS runs,
      count(*) FILTER (WHERE status = 'succeeded' AND NOT rejected)::int AS succeeded,
      count(*) FILTER (WHERE status = 'failed')::int AS failed,
      count(*) FILTER (WHERE rejected)::int AS rejected,
      count(*) FILTER (WHERE cost_usd IS NULL)::int AS "unpricedRuns",
      coalesce(sum(total_cost_usd), 0) AS "pricedUsd",
      coalesce(sum(tokens), 0) AS tokens,
      round(percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) FILTER (WHERE status IN ('succeeded', 'failed'))) AS "medianMs",
      count(*) FILTER (WHERE has_piece)::int AS pieces,
      count(*) FILTER (WHERE has_piece AND outcome = 'merged')::int AS merged,
      count(*) FILTER (WHERE has_piece AND outcome = 'closed')::int AS closed,
      count(*) FILTER (WHERE has_piece AND was_sent_back)::int AS "sentBack"
    FROM counted
    GROUP BY GROUPING SETS (agent, model, (project_id, project_name), day, (workspace_id, workspace_name), ())
    ORDER BY "pricedUsd" DESC, runs DESC, name`;
  // Postgres would take longer to compile the query than to run it.
  const [, rows] = await db.$transaction([db.$executeRaw`SET LOCAL jit = off`, query]);
  return rows;
}

/** The projects that have a monthly budget, by name. An archived one is listed only if it spent something. */
export async function selectMonthlyBudgets(
  db: Db,
  holder: Holder,
  { month, projectId = null }: { month: string; projectId?: string | null },
): Promise<MonthlyBudget[]> {
  return db.$queryRaw`
    SELECT projects.id AS "projectId", monthly_budget_usd AS "limitUsd", coalesce(usd, 0) AS "spentUsd",
      CASE WHEN ${isWorkspace(holder)} THEN '' ELSE workspaces.name || '/' END || projects.name AS name
    FROM projects JOIN workspaces ON workspaces.id = workspace_id
      LEFT JOIN spending ON project_id = projects.id AND month = ${month}
    WHERE workspace_id = ANY (${await workspaceIdsOf(db, holder)}::uuid[]) AND monthly_budget_usd IS NOT NULL
      AND (archived_at IS NULL OR usd > 0) AND (${projectId}::uuid IS NULL OR projects.id = ${projectId}::uuid)
    ORDER BY name, position`;
}

async function workspaceIdsOf(db: Db, holder: Holder): Promise<string[]> {
  return isWorkspace(holder)
    ? [holder.workspaceId]
    : (await selectWorkspacesIn(db, holder.organisationId)).map(({ id }) => id);
}
