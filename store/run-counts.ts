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

/** Across all workspaces. The copies that a replay makes of earlier runs are left out.
 * A proof's row that fails as it should counts as a success. By two machines' clocks, a run can end before it starts. */
export async function countRuns(db: Db): Promise<RunCount[]> {
  return db.$queryRaw`
    SELECT kind::text, CASE WHEN as_expected THEN 'succeeded' ELSE status::text END AS status,
      CASE WHEN as_expected THEN '' ELSE coalesce(failure ->> 'code', '') END AS code, count(*)::int AS runs,
      sum(greatest(extract(epoch FROM finished_at - started_at), 0))::float8 AS seconds,
      coalesce(sum(total_cost_usd) FILTER (WHERE kind = 'agent'), 0) AS "costUsd"
    FROM runs, LATERAL (SELECT kind = 'gate' AND outcome = 'expected' AS as_expected) AS proof
    WHERE reused_from_run_id IS NULL GROUP BY 1, 2, 3`;
}
