import type { RunStatus } from '../domain/run/status';
import type { Db } from './database';

export interface RunCount {
  kind: string;
  status: RunStatus;
  /** The failure's code, or empty. */
  code: string;
  runs: number;
  seconds: number;
  costUsd: number;
}

/** Across all workspaces. The copies that a replay makes of earlier runs are left out. */
export async function countRuns(db: Db): Promise<RunCount[]> {
  return db.$queryRaw`
    SELECT kind::text, status::text, coalesce(failure ->> 'code', '') AS code, count(*)::int AS runs,
      coalesce(sum(extract(epoch FROM finished_at - started_at)), 0)::float8 AS seconds,
      coalesce(sum(total_cost_usd) FILTER (WHERE kind = 'agent'), 0) AS "costUsd"
    FROM runs WHERE reused_from_run_id IS NULL GROUP BY 1, 2, 3`;
}
