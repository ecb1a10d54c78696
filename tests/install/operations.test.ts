import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Api } from '../support/api';
import { makeRepo, scratch } from '../support/repo';
import { docker, Stack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

test('a backup restores runs, diffs, secrets and a waiting approval into a new install', async () => {
  const file = join(scratch(), 'backup.tar');
  const env = { RUNTREE_BACKUP_PASSPHRASE: 'a long made-up phrase' };
  await using old = await new Stack().up();
  await old.admin.post('/secrets', { name: 'DEPLOY', value: 'made-up-value' });
  const [{ id }] = (await old.admin.get('/organisations')).items;
  await old.admin.post(`/organisations/${id}/secrets`, {
    name: 'ALL',
    value: 'made-up-for-all',
    allowInSandbox: true,
  });
  const run = await startWorkflow(
    old.admin,
    `
    work: ${sh('echo said; echo b > a.txt', 'next: ask')}
    ask: { kind: human, next: use }
    use: { kind: gate, run: 'cat a.txt; echo $KEY $ALL | rev', env: { KEY: { secret: DEPLOY }, ALL: { secret: ALL } } }`,
  );
  await run.at('ask');
  const wrongKey = { RUNTREE_SECRETS_KEY: '0'.repeat(64) };
  expect((await old.cli(['backup', file], { env: wrongKey })).stderr).toContain('another secrets key');
  expect((await old.cli(['backup', file], { env })).code).toBe(0);
  expect((await old.cli(['restore', file], { env })).stderr).toContain('not empty');
  await old.destroy();
  const key = readFileSync(join(old.home, 'secrets.key'), 'utf8').trim();
  expect([statSync(file).mode & 0o777, readFileSync(file).includes(key)]).toEqual([0o600, false]);

  await using fresh = new Stack();
  const restore = async (from, more) =>
    (await fresh.cli(['restore', from], { env: { ...env, ...more } })).stderr;
  const cut = join(scratch(), 'cut.tar');
  writeFileSync(cut, readFileSync(file).subarray(0, 20_000));
  expect(await restore(cut)).toContain('cannot be read as a backup');
  expect(await restore(file, { RUNTREE_BACKUP_PASSPHRASE: 'wrong' })).toContain(
    "not the backup's passphrase",
  );
  expect(await restore(file, wrongKey)).toContain("not the backup's key");
  expect(await restore(file)).toBe('');
  await fresh.up();

  const restored = workflowHandle(new Api(fresh.record.url, old.admin.token), run);
  await restored.decide('ask', 'approve');
  expect(await restored.path()).toEqual(['work:succeeded', 'ask:approve', 'use:succeeded']);
  expect([await restored.outputOf('work'), await restored.outputOf('use')]).toEqual([
    ['said'],
    ['b', 'lla-rof-pu-edam eulav-pu-edam'],
  ]);
  expect(String(await restored.diff())).toContain('+b');
}, 240_000);

test('a stack with another key does not start, unless it is told to forget the first', async () => {
  await using stack = await new Stack().up();
  await stack.cli(['down']);

  stack.settings.RUNTREE_SECRETS_KEY = '0'.repeat(64);
  await expect(stack.up()).rejects.toThrow('another secrets key');
  stack.settings.RUNTREE_FORGET_SECRETS_KEY = 'true';

  expect((await (await stack.up()).admin.get('/me')).name).toBe('admin');
}, 240_000);

describe('an install', () => {
  let stack, api;
  beforeAll(async () => {
    const keep = { RUNTREE_KEEP_LOGS: '1d', RUNTREE_KEEP_WORK: '1d', RUNTREE_KEEP_VOLUMES: '2s' };
    stack = await new Stack(undefined, { ...keep, RUNTREE_METRICS_TOKEN: 'made-up' }).up();
    api = stack.admin;
  });
  afterAll(() => stack.destroy());

  const age = (run) =>
    stack.sql(
      `SET session_replication_role = replica; UPDATE runs SET finished_at = now() - interval '2 days' WHERE id = '${run.id}'`,
    );
  const pruned = (run) => until('the pruning', async () => (await run.read()).workPrunedAt);

  test('serves metrics to the holder of their token, and logs in JSON with run ids', async () => {
    const run = await (await api.start('exit 1')).finished();
    const ask = (token) => fetch(`${api.url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
    // As by a worker whose clock is ahead.
    await stack.sql(
      `SET session_replication_role = replica; UPDATE runs SET started_at = now() + interval '1 minute' WHERE id = '${run.id}'`,
    );

    expect((await ask(api.token)).status).toBe(401);
    const metrics = await (await ask('made-up')).text();
    expect(metrics).toContain(
      'runtree_runs_finished_total{kind="agent",status="failed",code="command_failed"} 1\n',
    );
    expect(metrics).toContain('runtree_run_seconds_total{kind="agent"} 0\n');
    expect(metrics).toContain('runtree_engine_state{engine="local",state="ready"} 1\n');
    expect(metrics).toContain('_count{method="GET",route="/api/v1/runs/:id",status="200"}');
    const lines = stack.logs.split('\n').filter((line) => line.includes(`"runId":"${run.id}"`));
    expect(lines.map((line) => JSON.parse(line))).toEqual(
      ['Run accepted', 'Container started', 'Run finished'].map((msg) =>
        expect.objectContaining({ msg, level: 'info' }),
      ),
    );
  });

  test('prunes an old run, and keeps what a newer one builds on', async () => {
    const repo = makeRepo();
    const first = await api.start('echo said; echo b > b.txt', { project: await api.project(repo.path) });
    const { commit, projectId } = await first.finished();
    const second = await api.startAt(`/runs/${first.id}/follow-up`, { prompt: 'echo c > c.txt' });
    await second.finished();

    await age(first);
    await pruned(first);
    expect(await first.events()).toMatchObject([
      { type: 'notice', text: expect.stringContaining('RUNTREE_KEEP_LOGS') },
    ]);
    expect(await first.read()).toMatchObject({ status: 'succeeded', commit, changes: { files: 1 } });
    await expect(first.diff()).rejects.toThrow(/409.*RUNTREE_KEEP_WORK/);
    await expect(api.post(`/runs/${first.id}/follow-up`, { prompt: 'true' })).rejects.toThrow('409');
    const replay = await api.startAt(`/runs/${second.id}/replay`, { overrides: { prompt: 'cat b.txt' } });
    expect(await replay.output()).toEqual(['b']);

    for (const run of [second, replay]) await age(run).then(() => pruned(run));
    const left = 'SELECT FROM work WHERE project_id = $1 UNION ALL SELECT FROM diffs WHERE project_id = $1';
    expect(await stack.sql(left, [projectId])).toEqual([]);
    await expect(stack.sql('DELETE FROM events')).rejects.toThrow('append-only');
  });

  test('removes an unused mirror and an old runtime, and works on', async () => {
    const run = await (await api.start('true')).finished();
    const mirrors = join(stack.home, 'mirrors', run.projectId);
    const { installId } = stack.record;
    const Name = `runtree-${installId}-runtime-older`;
    await docker().createVolume({ Name, Labels: { 'runtree.install': installId } });
    utimesSync(join(mirrors, readdirSync(mirrors)[0]), 0, 0);

    await until('the mirror to go', () => readdirSync(mirrors).length === 0);
    await until('the volume to go', async () => !(await stack.resources('runtree.install')).includes(Name));

    expect(
      await (await api.startAt(`/runs/${run.id}/replay`, { overrides: { prompt: 'cat a.txt' } })).output(),
    ).toEqual(['a']);
  });
});
