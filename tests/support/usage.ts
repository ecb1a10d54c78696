import { randomUUID } from 'node:crypto';

/** Stores finished runs of agents as they would be after days of work. `usd` is what the priced calls cost. */
export async function storeRuns(stack, api, project, runs) {
  const task = await api.task('true', { project });
  const rows = runs.map(({ at = new Date(), ...run }, index) => ({
    id: randomUUID(),
    n: index + 1,
    agent: 'claude',
    model: null,
    status: 'succeeded',
    usd: 0,
    unpriced: false,
    seconds: 60,
    waited: 0,
    at: new Date(at).toISOString(),
    ...run,
  }));
  await stack.sql(
    `INSERT INTO runs (id, root_run_id, workspace_id, project_id, task_id, kind, executor, attempt, title, trigger_kind,
       trigger_context, trail, spec, status, failure, cost_usd, total_cost_usd, unpriced_runs, usage, waited_ms,
       created_at, started_at, finished_at)
     SELECT r.id, r.id, workspace_id, project_id, tasks.id, 'agent', 'sandbox', n, 'Stored', 'schedule', '{}', '[]',
       jsonb_build_object('type', 'sandbox', 'agent', r.agent, 'model', r.model), r.status,
       CASE WHEN r.status = 'failed' THEN '{"code": "agent_failed", "message": "It failed."}'::jsonb END,
       CASE WHEN NOT unpriced THEN usd END, usd, unpriced::int,
       '{"calls": 1, "inputTokens": 900, "cachedTokens": 0, "outputTokens": 100}', waited * 1000,
       at, at, at + seconds * interval '1 second'
     FROM tasks, (
       SELECT * FROM jsonb_to_recordset($2) AS given(id uuid, n int, agent text, model text, status run_status,
         usd float8, unpriced boolean, seconds int, waited int, at timestamptz)
     ) r WHERE tasks.id = $1`,
    [task.id, JSON.stringify(rows)],
  );
}

export const daysAgo = (days) => Date.now() - days * 86_400_000;
