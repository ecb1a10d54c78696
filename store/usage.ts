import { AGENTS } from '../domain/agent/agent';
import type { Scope } from '../domain/common/shapes';
import type { Grouping, MonthlyBudget, Sums } from '../domain/usage/usage';
import type { Db } from './database';

/** The row of the total has no grouping. A day's key is its place in `dayStarts`, from 1. */
export type UsageRow = Sums & { grouping: Grouping | null; key: string; name: string };

const DEFAULT_MODELS = Object.fromEntries(
  Object.entries(AGENTS).map(([name, { defaultModel }]) => [name, defaultModel]),
);

/**
 * Sums the runs of agents that use a model, by the time at which they began. The copy that a replay makes of a run
 * is left out. An agent has no runs below it, so its total is its own cost, and unlike `cost_usd` outlives an unpriced call.
 * A run counts under the model that cost it most, or took most tokens if a price is missing, or else under the one it named.
 */
export function sumUsage(
  db: Db,
  { workspaceId }: Scope,
  { dayStarts, end, projectId = null }: { dayStarts: Date[]; end: Date; projectId?: string | null },
): Promise<UsageRow[]> {
  return db.$queryRaw`
    WITH counted AS (
      SELECT runs.*, projects.name AS project_name,
        spec->>'agent' AS agent,
        coalesce(
          (
            SELECT model FROM model_usage WHERE run_id = runs.id
            ORDER BY CASE WHEN runs.cost_usd IS NOT NULL THEN usd END DESC, tokens DESC, model LIMIT 1
          ),
          spec->>'model', ${JSON.stringify(DEFAULT_MODELS)}::jsonb->>(spec->>'agent'), ''
        ) AS model,
        width_bucket(started_at, ${dayStarts}::timestamptz[]) AS day
      FROM runs JOIN projects ON projects.id = project_id
      WHERE runs.workspace_id = ${workspaceId}::uuid AND kind = 'agent' AND spec->>'agent' <> 'command'
        AND reused_from_run_id IS NULL AND started_at >= ${dayStarts[0]} AND started_at < ${end}
        AND (${projectId}::uuid IS NULL OR project_id = ${projectId}::uuid)
    )
    SELECT
      CASE 0
        WHEN grouping(agent) THEN 'agent' WHEN grouping(model) THEN 'model'
        WHEN grouping(project_id) THEN 'project' WHEN grouping(day) THEN 'day'
      END AS "grouping",
      concat(agent, model, project_id, day) AS key,
      concat(agent, model, project_name) AS name,
      count(*)::int AS runs,
      count(*) FILTER (WHERE status = 'succeeded')::int AS succeeded,
      count(*) FILTER (WHERE status = 'failed')::int AS failed,
      count(*) FILTER (WHERE cost_usd IS NULL)::int AS "unpricedRuns",
      coalesce(sum(total_cost_usd), 0) AS "pricedUsd",
      coalesce(sum((usage->>'inputTokens')::float8 + (usage->>'outputTokens')::float8), 0) AS tokens,
      round(
        percentile_cont(0.5) WITHIN GROUP (
          ORDER BY greatest(extract(epoch FROM finished_at - started_at) * 1000 - waited_ms, 0)
        ) FILTER (WHERE status IN ('succeeded', 'failed'))
      ) AS "medianMs"
    FROM counted
    GROUP BY GROUPING SETS (agent, model, (project_id, project_name), day, ())
    ORDER BY "pricedUsd" DESC, runs DESC, name`;
}

/** The projects that have a monthly budget, by name. An archived one is listed only if it spent something. */
export function selectMonthlyBudgets(
  db: Db,
  { workspaceId }: Scope,
  { month, projectId = null }: { month: string; projectId?: string | null },
): Promise<MonthlyBudget[]> {
  return db.$queryRaw`
    SELECT id AS "projectId", name, monthly_budget_usd AS "limitUsd", coalesce(usd, 0) AS "spentUsd"
    FROM projects LEFT JOIN spending ON project_id = id AND month = ${month}
    WHERE workspace_id = ${workspaceId}::uuid AND monthly_budget_usd IS NOT NULL
      AND (archived_at IS NULL OR usd > 0) AND (${projectId}::uuid IS NULL OR id = ${projectId}::uuid)
    ORDER BY name, position`;
}
