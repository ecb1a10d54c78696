// Which issues and tasks of a project are being worked on already, by themselves or as items of a batch.
import type { IssueLink, Wording } from '../domain/forge/issue';
import type { Db } from './database';
import { Prisma } from './generated/client';

export interface WorkInHand {
  rootRunId: string;
  isBatch: boolean;
  issue: IssueLink | null;
  taskId: string | null;
  /** Null for a run that has not ended. */
  pullRequestUrl: string | null;
}

/** What unfinished runs have, and what open pull requests hold. */
export function selectWorkInHand(db: Db, projectId: string): Promise<WorkInHand[]> {
  return workOf(
    db,
    Prisma.sql`
      SELECT id AS run_id, NULL AS url FROM runs
      WHERE project_id = ${projectId}::uuid AND status IN ('queued', 'running', 'waiting')
        AND parent_run_id IS NULL AND kind <> 'shell'
      UNION ALL
      SELECT run_id, url FROM pull_requests WHERE project_id = ${projectId}::uuid AND state = 'open'`,
  );
}

/** Those of the tasks whose work has reached a base branch. */
export async function selectLandedTasks(db: Db, projectId: string, taskIds: string[]): Promise<Set<string>> {
  const landed = await workOf(
    db,
    Prisma.sql`
      SELECT id AS run_id, NULL AS url FROM runs
      WHERE project_id = ${projectId}::uuid AND kind = 'end' AND outcome = 'landed'
      UNION ALL
      SELECT run_id, url FROM pull_requests WHERE project_id = ${projectId}::uuid AND state = 'merged'`,
    Prisma.sql`"taskId" = ANY(${taskIds})`,
  );
  return new Set(landed.flatMap(({ taskId }) => taskId ?? []));
}

/** For each wording of those issues, how many scheduled batches have paid for work on it, to its end. */
export async function selectScheduledTries(
  db: Db,
  projectId: string,
  numbers: number[],
): Promise<(Wording & { number: number; count: number })[]> {
  if (numbers.length === 0) return [];
  return db.$queryRaw`
    SELECT (visit.input #>> '{issue,number}')::int AS number, visit.input #>> '{issue,title}' AS title,
      visit.input #>> '{issue,body}' AS body, count(DISTINCT batch.id)::int AS count
    FROM runs batch JOIN runs visit ON visit.parent_run_id = batch.id
    WHERE batch.project_id = ${projectId}::uuid AND batch.parent_run_id IS NULL AND batch.trigger_kind = 'schedule'
      AND batch.spec ->> 'type' = 'batch' AND visit.status IN ('succeeded', 'failed')
      AND (visit.input #>> '{issue,number}')::int = ANY(${numbers})
      AND EXISTS (
        SELECT FROM runs agent JOIN model_usage ON model_usage.run_id = agent.id
        WHERE agent.parent_run_id = visit.id AND model_usage.tokens > 0
      )
    GROUP BY 1, 2, 3`;
}

/** A row for each item of those runs, or for the run's tree if that is no batch. A landing stands for its own items only. */
function workOf(db: Db, runs: Prisma.Sql, wanted = Prisma.sql`true`): Promise<WorkInHand[]> {
  return db.$queryRaw`
    SELECT * FROM (
      SELECT root.id AS "rootRunId", item IS NOT NULL AS "isBatch", found.url AS "pullRequestUrl",
        CASE WHEN item IS NULL THEN root.spec -> 'issue' ELSE item -> 'issue' END AS issue,
        coalesce(item ->> 'taskId', root.task_id::text) AS "taskId"
      FROM (${runs}) found
      JOIN runs run ON run.id = found.run_id
      JOIN runs root ON root.id = run.root_run_id
      CROSS JOIN LATERAL (
        SELECT CASE WHEN run.spec ->> 'type' = 'landing' THEN jsonb_path_query_array(run.spec, '$.items[*].key') END AS keys
        OFFSET 0
      ) landing
      LEFT JOIN LATERAL jsonb_array_elements(CASE WHEN root.spec ->> 'type' = 'batch' THEN root.spec -> 'items' END) item ON true
      WHERE landing.keys IS NULL OR landing.keys @> (item -> 'key')
    ) work WHERE ${wanted}`;
}
