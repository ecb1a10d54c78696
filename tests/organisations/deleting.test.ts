import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { openDatabase } from '../../store/database';
import { insertRun } from '../../store/runs';
import { purgeRuns } from '../../store/workspace-purge';
import { startWithPeople } from '../support/forges';
import { addGitTrigger } from '../support/forges/git-trigger';
import { relayTo } from '../support/forges/relay';
import { accept, inWorkspace, newName, organisationOf } from '../support/organisations';
import { join, login, newToken, statusOf } from '../support/people';
import { makeRepo } from '../support/repo';
import { cachedSetups } from '../support/setup-cache';
import { fakeSlack } from '../support/slack';
import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';

/** A blob goes with the row that owns it. */
const OF_THE_INSTALL = [
  '_prisma_migrations',
  'blobs',
  'engines',
  'install',
  'known_clients',
  'organisations',
  'parts',
  'password_attempts',
  'sign_on_provider',
  'tickets',
  'users',
  'warm_sandboxes',
  'workers',
];

let stack, owner, ours;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  owner = await stack.newWorkspace();
  ours = await organisationOf(owner);
});

const removalOf = ({ id }) =>
  until(
    'its row to go',
    async () => (await stack.sql('SELECT FROM workspaces WHERE id = $1', [id])).length === 0,
  );

async function schedules() {
  const connection = await Connection.connect({ address: stack.record.temporalAddress });
  const ids = [];
  for await (const { scheduleId } of new Client({ connection }).schedule.list()) ids.push(scheduleId);
  await connection.close();
  return ids.join();
}

test("nothing of a deleted workspace is left or fires, and another's things stay", async () => {
  const kept = await owner.start('echo kept | tee kept.txt');
  const doomed = await ours.addWorkspace();
  const api = inWorkspace(owner, doomed.name);
  const marker = newName('marker');
  await kept.finished();
  const setupsBefore = await cachedSetups(stack);
  await api.post('/secrets', { name: 'KEY', value: 'made-up-value' });
  await api.post('/profiles', { name: marker, agent: 'claude' });
  const project = await api.project(undefined, { setup: 'true' });
  await api.post(`/attachments?name=${marker}.txt`, Buffer.from(marker));
  const parent = await api.task(marker, { project });
  await api.task(marker, { project, parentTaskId: parent.id });
  const run = await startWorkflow(
    api,
    `
    work: ${sh(`echo ${marker} | tee a.txt`, 'next: ship')}
    ship: { kind: end, gitWorkflow: branch }`,
    { project },
  );
  const workflowId = (await saveWorkflow(api, { project })).id;
  const schedule = await addTrigger(api, { kind: 'schedule', every: '1d', workflowId });
  const hook = await addTrigger(api, { kind: 'webhook', workflowId });
  await hook.call({ marker });
  await hook.handled(1);
  await api.handle((await hook.runs())[0]).finished();
  const channel = await api.post('/channels', {
    name: marker,
    kind: 'slack',
    enabled: false,
    credentials: { url: api.url },
  });
  const ann = await ours.join(doomed, 'ann');
  const [token, invitation] = [await newToken(ann), await ours.invite(doomed, 'bob')];
  expect((await run.finished()).status).toBe('succeeded');
  await until('the schedule', async () => (await schedules()).includes(schedule.id));
  const stored = await stack.sql(
    `SELECT id FROM runs WHERE workspace_id = $1 UNION SELECT blob_id FROM attachments WHERE workspace_id = $1
     UNION SELECT blob_id FROM work WHERE project_id = $2 UNION SELECT blob_id FROM diffs WHERE project_id = $2`,
    [doomed.id, project.id],
  );
  const setups = (await cachedSetups(stack)).filter((name) => !setupsBefore.includes(name));
  const mirror = joinPath(stack.home, 'mirrors', project.id);
  expect([setups.length, existsSync(mirror)]).toEqual([1, true]);

  await ours.deleteWorkspace(doomed);

  expect(await Promise.all([api, ann, token].map((each) => statusOf(each)))).toEqual([403, 401, 401]);
  await expect(accept(owner, invitation)).rejects.toThrow('This link has been used');
  expect((await owner.post('/workspaces', { name: doomed.name })).id).not.toBe(doomed.id);
  await removalOf(doomed);
  expect((await hook.call({})).status).toBe(404);
  await until('the schedule to go', async () => !(await schedules()).includes(schedule.id));
  await until('the mirror to go', () => !existsSync(mirror));
  await until('the cached setup to go', async () => !(await cachedSetups(stack)).includes(setups[0]));
  const traces = [
    marker,
    project.id,
    workflowId,
    schedule.id,
    hook.id,
    channel.id,
    ...stored.map(({ id }) => id),
  ];
  const rows = (await stack.dump()).split('\n');
  expect(rows.filter((row) => traces.some((trace) => row.includes(trace)))).toEqual([]);
  expect(rows.filter((row) => row.includes(doomed.id) && !row.includes(ours.id))).toEqual([]);
  expect(String(await kept.diff())).toContain('+kept');
  expect(await ours.list('audit')).toContainEqual(
    expect.objectContaining({ action: 'Delete a workspace', subjectName: doomed.name }),
  );
});

test('its Slack app is disconnected, and its shared history expires', async () => {
  await using slack = await fakeSlack();
  const doomed = await ours.addWorkspace();
  const api = inWorkspace(owner, doomed.name);
  await api.post('/channels', { name: 'team', ...slack.channel() });
  const project = await api.project(makeRepo({ 'big.bin': randomBytes(3_000_000) }).path);
  // A warm sandbox would be sent the history, and none has this limit.
  await (await api.start('true', { project, limits: { pids: 904 } })).finished();
  const keptHistories = () =>
    stack.sql('SELECT FROM parts WHERE starts_with(key, $1) AND expires_at > now()', [
      `history/${project.id}/`,
    ]);
  await slack.connected();
  expect(await keptHistories()).toHaveLength(1);

  await ours.deleteWorkspace(doomed);

  await until('the connection to end', () => slack.sockets.size === 0);
  await removalOf(doomed);
  expect([await keptHistories(), slack.connections]).toEqual([[], 1]);
});

describe('its webhook on a forge', () => {
  let world, relay, isDown, doomed, repo;
  beforeAll(async () => {
    world = await startWithPeople('gitlab');
    relay = await relayTo(world.forge.apiUrl, ({ response }) => {
      if (isDown) response.writeHead(503).end();
    });
  });
  afterAll(() => Promise.all([relay, world.forge].map((each) => each[Symbol.asyncDispose]())));
  beforeEach(async () => {
    [isDown, doomed, repo] = [false, await ours.addWorkspace(), await world.newRepo()];
    const api = inWorkspace(owner, doomed.name);
    const project = await repo.as(world.bot).project(api);
    await api.patch(`/projects/${project.id}`, { forge: { ...project.forge, apiUrl: relay.apiUrl } });
    await addGitTrigger(api, project, { event: 'push', registerWebhook: true });
    await until('the webhook', async () => (await repo.webhooks()).length === 1);
  });

  async function deleteDuringOutage() {
    isDown = true;
    await ours.deleteWorkspace(doomed);
    const postponed = 'SELECT FROM forge_hooks WHERE workspace_id = $1 AND retry_at > now()';
    await until('a failed removal', async () => (await stack.sql(postponed, [doomed.id])).length === 1);
  }

  test('is removed', async () => {
    await ours.deleteWorkspace(doomed);

    await removalOf(doomed);
    expect(await repo.webhooks()).toEqual([]);
  });

  test('is removed once the forge is back', async () => {
    await deleteDuringOutage();
    // Deleted later, so its removal shows that the worker has been through the first one.
    const later = await ours.addWorkspace();
    await ours.deleteWorkspace(later);
    await removalOf(later);

    isDown = false;
    await stack.sql('UPDATE forge_hooks SET retry_at = now() WHERE workspace_id = $1', [doomed.id]);

    await removalOf(doomed);
    expect(await repo.webhooks()).toEqual([]);
  });

  test('holds up the rest for an hour at most', async () => {
    await deleteDuringOutage();

    await stack.sql("UPDATE workspaces SET deleted_at = now() - interval '61 min' WHERE id = $1", [
      doomed.id,
    ]);

    await removalOf(doomed);
    expect(await repo.webhooks()).toHaveLength(1);
  });
});

test('it is refused under another name, for the last one, and while work is under way', async () => {
  await expect(ours.deleteWorkspace(ours.first)).rejects.toThrow(
    `409 ${ours.first.name} is the organisation's last`,
  );
  await ours.addWorkspace();
  await expect(ours.deleteWorkspace({ ...ours.first, name: 'another' })).rejects.toThrow('400 name');
  const run = await startWorkflow(owner, '\n  wait: { kind: gate, signal: go }');

  const { body } = await owner.send('POST', `${ours.path}/workspaces/${ours.first.id}/delete`, {
    name: ours.first.name,
  });

  expect(body).toMatchObject({ status: 409, nextSteps: [{ action: 'cancel', runId: run.id }] });
  await run.cancel();
  await run.finished();
  await ours.deleteWorkspace(ours.first);
  await removalOf(ours.first);
});

test("it is refused while it is an owner's only workspace", async () => {
  await ours.addWorkspace();
  await owner.post(`${ours.path}/owners`, { userId: (await join(owner, 'ann')).id });

  await expect(ours.deleteWorkspace(ours.first)).rejects.toThrow('409 ann is an owner');
});

test('the first token and the session that deletes go on in another workspace, and other sessions end', async () => {
  const second = await ours.addWorkspace();
  const [{ api: session }, { api: other }] = [
    await login(owner, { token: owner.token }),
    await login(owner, { token: owner.token }),
  ];

  await (await organisationOf(session)).deleteWorkspace(ours.first);
  await removalOf(ours.first);

  for (const api of [owner, session]) expect((await api.get('/me')).workspace.id).toBe(second.id);
  expect(await statusOf(other)).toBe(401);
});

test('a run that starts at the same moment either prevents it or never exists', async () => {
  const doomed = await ours.addWorkspace();
  const api = inWorkspace(owner, doomed.name);
  const { id } = await saveWorkflow(api, { nodes: '\n  wait: { kind: gate, signal: go }' });

  const [started, deleted] = await Promise.allSettled([
    api.startAt(`/workflows/${id}/runs`),
    ours.deleteWorkspace(doomed),
  ]);

  expect([started.status, deleted.status].sort()).toEqual(['fulfilled', 'rejected']);
  await started.value?.cancel();
});

test('a start that the deletion has overtaken is told of it', async () => {
  const doomed = await ours.addWorkspace();
  const { id: projectId } = await inWorkspace(owner, doomed.name).project();
  const run = { projectId, kind: 'agent', executor: 'agentRun', attempt: 1, spec: { title: 'Late' } };
  await ours.deleteWorkspace(doomed);
  const db = openDatabase(stack.record.databaseUrl);

  const starting = insertRun(
    db,
    { workspaceId: doomed.id },
    { ...run, triggerKind: 'manual', triggerContext: {} },
  );

  await expect(starting.finally(() => db.$disconnect())).rejects.toMatchObject({
    kind: 'conflict',
    message: 'The workspace has been deleted.',
  });
});

test('a large one is removed in steps, and a removal that was cut off is finished', async () => {
  const doomed = await ours.addWorkspace();
  const api = inWorkspace(owner, doomed.name);
  const run = await api.startAt(`/workflows/${(await saveWorkflow(api)).id}/runs`);
  await run.finished();
  await stack.sql(
    `INSERT INTO events (run_id, seq, at, type, text, data)
     SELECT $1, seq, now(), 'output', 'A line', '{}' FROM generate_series(100, 12099) seq`,
    [run.id],
  );
  const lines = async () => (await stack.sql('SELECT FROM events WHERE run_id = $1', [run.id])).length;
  const db = openDatabase(stack.record.databaseUrl);
  const abort = new AbortController();
  const cutOffAfterFirstRows = {
    $executeRaw: (...query) => db.$executeRaw(...query),
    run: db.run,
    $transaction: (statements) =>
      db.$transaction(statements).then((counts) => {
        if (counts[1] > 0) abort.abort();
        return counts;
      }),
  };
  await expect(purgeRuns(cutOffAfterFirstRows, doomed.id, abort.signal)).rejects.toThrow('aborted');
  await db.$disconnect();
  expect(await lines()).toBeGreaterThan(0);
  expect(await lines()).toBeLessThan(12_000);

  await ours.deleteWorkspace(doomed);

  await removalOf(doomed);
  expect(await lines()).toBe(0);
});

/** Fails for a new table that holds a workspace's data, until it has a cascade or its place in the purge. */
test('every table goes with its workspace, or belongs to the install or an organisation', async () => {
  const tables = await stack.sql(`
    SELECT relname AS name FROM pg_class
    WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND NOT EXISTS (
      SELECT FROM pg_constraint WHERE conrelid = pg_class.oid AND confdeltype = 'c'
    )`);
  const purge = readFileSync(joinPath(__dirname, '../../store/workspace-purge.ts'), 'utf8');

  const left = tables.map(({ name }) => name).filter((name) => !purge.includes(`'${name}'`));

  expect(left.sort()).toEqual(OF_THE_INSTALL.toSorted());
});
