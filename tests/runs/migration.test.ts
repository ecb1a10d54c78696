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
