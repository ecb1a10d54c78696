import { randomUUID } from 'node:crypto';
import { openDatabase } from '../../store/database';
import { migrate } from '../../store/migrate';
import { readTask } from '../../store/tasks';
import { databaseWith, RELEASED } from '../support/earlier-database';

test("a task's cost counts the runs that release 0.1 stored, and goes on counting one in flight", async () => {
  const id = randomUUID();
  const { sql, url } = await databaseWith(RELEASED);
  for (const statement of [
    "INSERT INTO workspaces (id, name) VALUES ($1, 'ours')",
    "INSERT INTO projects (id, workspace_id, name, repo_url) VALUES ($1, $1, 'shop', '/shop')",
    `INSERT INTO tasks (id, workspace_id, project_id, title, prompt, agent, limits, git_workflow)
     VALUES ($1, $1, $1, 'Mend it', 'Go', 'claude', '{}', 'none')`,
    `INSERT INTO runs (id, root_run_id, workspace_id, project_id, task_id, kind, executor, attempt, title, spec,
       trigger_kind, trigger_context, trail, total_cost_usd, unpriced_runs)
     SELECT run, run, $1, $1, $1, 'agent', 'sandbox', attempt, '', '{}', 'manual', '{}', '{}', usd, unpriced
     FROM (VALUES (gen_random_uuid(), 1, 1.5, 0), (gen_random_uuid(), 2, 0, 1), (gen_random_uuid(), 3, 2, 0))
       AS given (run, attempt, usd, unpriced)`,
  ]) {
    await sql(statement, [id]);
  }

  await migrate(url);

  const db = openDatabase(url);
  try {
    expect(await readTask(db, { workspaceId: id }, id)).toMatchObject({ totalCostUsd: 3.5, unpricedRuns: 1 });
    await sql('UPDATE runs SET total_cost_usd = 2.25, unpriced_runs = 1 WHERE attempt = 3');
    expect(await readTask(db, { workspaceId: id }, id)).toMatchObject({
      totalCostUsd: 3.75,
      unpricedRuns: 2,
    });
  } finally {
    await db.$disconnect();
  }
});
