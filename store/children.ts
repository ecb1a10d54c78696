// The children of a workflow run, read narrowly: a loop has thousands, and is read at every step.
import type { RunToStart } from '../domain/orchestration';
import type { Run } from '../domain/run';
import type { Step } from '../domain/workflow/routing';
import type { Db } from './database';
import { loadRuns, type StoredRun } from './runs';

export type StoredStep = Step & Pick<Run, 'attempt' | 'taskId'>;

/** The latest run of each node, in the order in which they were entered. */
export async function selectSteps(db: Db, parentRunId: string): Promise<StoredStep[]> {
  return db.$queryRaw`
    SELECT id, node_id AS "nodeId", status::text, outcome, failure, visit, retry, attempt, task_id AS "taskId",
      (extract(epoch FROM finished_at) * 1000)::float8 AS "finishedAt", reused_from_run_id IS NOT NULL AS reused
    FROM runs WHERE parent_run_id = ${parentRunId}::uuid AND (node_id, attempt) IN (
      SELECT node_id, max(attempt) FROM runs WHERE parent_run_id = ${parentRunId}::uuid GROUP BY node_id
    )
    ORDER BY position`;
}

/** What an expression sees of a node. */
export type NodeResult = Pick<Run, 'outcome' | 'output' | 'commit' | 'comment' | 'exitCode'> & {
  visits: number;
};

/** The result of each node's latest finished run, by node. */
export async function selectResults(db: Db, parentRunId: string): Promise<Map<string, NodeResult>> {
  const rows = await db.$queryRaw<(NodeResult & { node: string })[]>`
    SELECT node_id AS node, coalesce(outcome, 'cancelled') AS outcome, output, coalesce(commit, base_commit) AS commit,
      visit AS visits, comment, exit_code AS "exitCode"
    FROM runs WHERE parent_run_id = ${parentRunId}::uuid AND (node_id, attempt) IN (
      SELECT node_id, max(attempt) FROM runs
      WHERE parent_run_id = ${parentRunId}::uuid AND finished_at IS NOT NULL GROUP BY node_id
    )`;
  return new Map(rows.map(({ node, ...result }) => [node, result]));
}

export async function selectUnfinishedChildren(
  db: Db,
  parentRunId: string,
  after: number,
): Promise<(RunToStart & { position: number })[]> {
  const rows = await db.run.findMany({
    where: { parentRunId, status: { in: ['queued', 'running', 'waiting'] }, position: { gt: after } },
    select: { id: true, kind: true, executor: true, projectId: true, taskId: true, position: true },
    orderBy: { position: 'asc' },
  });
  return rows.map((row) => ({ ...(row as RunToStart), position: Number(row.position) }));
}

export async function loadUnfinishedBelow(db: Db, { id, rootRunId }: Run): Promise<StoredRun[]> {
  return loadRuns(db, { rootRunId, ancestorIds: { has: id }, finishedAt: null });
}

export async function loadChildren(db: Db, parentRunId: string): Promise<StoredRun[]> {
  return loadRuns(db, { parentRunId });
}

export async function loadByIds(db: Db, ids: string[]): Promise<StoredRun[]> {
  return ids.length > 0 ? loadRuns(db, { id: { in: ids } }) : [];
}
