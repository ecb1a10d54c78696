import { randomUUID } from 'node:crypto';
import { migrate } from '../../store/migrate';
import { databaseWith, RELEASED } from '../support/earlier-database';

test("an upgrade takes a run's models from its log, and names the candidates of its picks", async () => {
  const { url, sql } = await databaseWith(RELEASED);
  const id = randomUUID();
  await sql("INSERT INTO workspaces (id, name) VALUES ($1, 'ours')", [id]);
  await sql("INSERT INTO projects (id, workspace_id, name, repo_url) VALUES ($1, $1, 'shop', '/shop')", [id]);
  const store = async (kind, spec, input = {}, parentId = null) => {
    const runId = randomUUID();
    await sql(
      `INSERT INTO runs (id, root_run_id, workspace_id, project_id, kind, executor, attempt, title, trigger_kind,
         trigger_context, trail, spec, input, parent_run_id)
       VALUES ($1, $1, $2, $2, $3, 'stepRun', 1, 'Stored', 'manual', '{}', '{}', $4, $5, $6)`,
      [runId, id, kind, spec, input, parentId],
    );
    return runId;
  };
  const pickAmong = async (...items) => {
    const runIds = await Promise.all(items.map((item) => store('workflow', {}, { item })));
    const candidates = runIds.map((runId, key) => ({ key: String(key), runId }));
    return store('human', { candidates }, {}, await store('workflow', {}));
  };
  const picks = [
    await pickAmong('sonnet', 'a long\nitem, of many more words', {}),
    await pickAmong('a', 'a'),
  ];
  const call = { reportedBy: 'gateway', inputTokens: 90, outputTokens: 10 };
  const calls = [
    { ...call, model: 'claude-sonnet-4-6', costUsd: 1 },
    { ...call, model: 'claude-sonnet-4-6', costUsd: 2 },
    { ...call, model: 'local', costUsd: null },
    { ...call, reportedBy: 'Claude Code' },
  ];
  await sql(
    `INSERT INTO events (run_id, seq, at, type, text, data)
     SELECT $1, seq, now(), 'usage', '', data FROM jsonb_array_elements($2) WITH ORDINALITY AS given(data, seq)`,
    [await store('workflow', {}), JSON.stringify(calls)],
  );

  await migrate(url);

  expect(await sql('SELECT model, usd, tokens FROM model_usage ORDER BY model')).toEqual([
    { model: 'claude-sonnet-4-6', usd: 3, tokens: 200 },
    { model: 'local', usd: 0, tokens: 100 },
  ]);
  const stored = await sql('SELECT spec FROM runs WHERE id = ANY($1) ORDER BY position', [picks]);
  expect(stored.map(({ spec }) => spec.candidates.map(({ key, name = key }) => name))).toEqual([
    ['sonnet', 'a long item, of many mo…', '2'],
    ['0', '1'],
  ]);
  await expect(sql("UPDATE runs SET spec = '{}'")).rejects.toThrow('frozen');
});

test('an upgrade follows earlier pull requests, joins attempts into pieces, and marks rejected work', async () => {
  const { url, sql } = await databaseWith(RELEASED);
  const [id, task, first, second, tree, work, gate] = Array.from({ length: 7 }, () => randomUUID());
  const link = { number: 7, url: 'https://forge.example/pull/7' };
  await sql("INSERT INTO workspaces (id, name) VALUES ($1, 'ours')", [id]);
  await sql("INSERT INTO projects (id, workspace_id, name, repo_url) VALUES ($1, $1, 'shop', '/shop')", [id]);
  await sql(
    `INSERT INTO tasks (id, workspace_id, project_id, title, prompt, agent, limits, git_workflow)
     VALUES ($2, $1, $1, 'Stored', '', 'claude', '{}', 'none')`,
    [id, task],
  );
  const runs = [
    { id: first, kind: 'agent', attempt: 1, link },
    { id: second, kind: 'agent', attempt: 2, link },
    { id: tree, kind: 'workflow', attempt: 1 },
    { id: work, kind: 'agent', attempt: 3, parent: tree, node: 'work' },
    { id: gate, kind: 'gate', attempt: 1, parent: tree, node: 'test', failure: {} },
  ];
  await sql(
    `INSERT INTO runs (id, root_run_id, parent_run_id, node_id, kind, attempt, pull_request, failure, status, outcome, task_id,
       workspace_id, project_id, executor, title, trigger_kind, trigger_context, trail, spec, base_commit, commit, finished_at)
     SELECT id, coalesce(parent, id), parent, node, kind, attempt, link, failure, ended::run_status, ended,
       CASE WHEN kind = 'agent' THEN $2::uuid END, $1, $1, 'agentRun', 'Stored', 'manual', '{}', '{}', '{"type": "sandbox"}', 'a', 'b', now()
     FROM jsonb_to_recordset($3) AS given(id uuid, parent uuid, node text, kind run_kind, attempt int, link jsonb, failure jsonb),
       LATERAL (SELECT CASE WHEN failure IS NULL THEN 'succeeded' ELSE 'failed' END AS ended) AS ending`,
    [id, task, JSON.stringify(runs)],
  );
  await sql(
    `INSERT INTO publications (run_id, root_run_id, project_id, owner_id, branch, base, origin, commit, pushed_at, pull_request_number)
     SELECT run, run, $1, $1, 'fix', 'main', 'a', 'b', now(), 7 FROM unnest($2::uuid[]) AS run`,
    [id, [first, second]],
  );

  await migrate(url);

  expect(await sql('SELECT url, state, run_id, send_back FROM pull_requests')).toEqual([
    { url: link.url, state: 'open', run_id: second, send_back: 'over' },
  ]);
  expect(
    await sql("SELECT pull_request, piece_id, rejected_by FROM runs WHERE kind = 'agent' ORDER BY position"),
  ).toEqual([
    { pull_request: { ...link, state: 'open' }, piece_id: null, rejected_by: null },
    { pull_request: { ...link, state: 'open' }, piece_id: first, rejected_by: null },
    { pull_request: null, piece_id: null, rejected_by: 'test' },
  ]);
});
