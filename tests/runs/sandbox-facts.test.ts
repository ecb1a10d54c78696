import { randomUUID } from 'node:crypto';
import { openDatabase } from '../../store/database';
import { appendEvents, readSandboxFacts } from '../../store/events';
import { migrate } from '../../store/migrate';
import { pruneLogs } from '../../store/retention';
import { databaseWith, RELEASED } from '../support/earlier-database';

const session = (sessionId) => ({ type: 'lifecycle', text: 'Started', data: { sessionId } });
const result = (text, data = {}) => ({ type: 'result', text, data: { failureCode: null, ...data } });
const LOG = [
  session('given'),
  session('its-own_1'),
  result('Slow down', { failureCode: 'rate_limit' }),
  session('--a-flag'),
  result('Done', { refusal: 'A hook refused' }),
  { type: 'exit', text: 'Exited with code 0', data: { reason: 'exited', exitCode: 0, oomKilled: false } },
  { type: 'output', text: 'late', data: {} },
].map((event, index) => ({ ...event, position: index + 1 }));
const FACTS = {
  sessionId: 'its-own_1',
  result: { failureCode: null, refusal: 'A hook refused', text: 'Done' },
  runnerExit: { reason: 'exited', exitCode: 0, oomKilled: false, detail: 'Exited with code 0' },
};

let db, sql, earlier;
const workspaceId = randomUUID();
const offer = (runId, events) =>
  appendEvents(db, runId, { source: 'container', through: events.at(-1).position, events });

async function newRun(cursors = {}) {
  const id = randomUUID();
  await sql(
    `INSERT INTO runs (id, root_run_id, workspace_id, project_id, kind, executor, attempt, title, spec, trigger_kind,
       trigger_context, trail, cursors)
     VALUES ($1, $1, $2, $2, 'workflow', 'sandbox', 1, '', '{}', 'manual', '{}', '{}', $3)`,
    [id, workspaceId, cursors],
  );
  return id;
}

/** As release 0.1 left a run of which it had stored this many lines. */
async function earlierRun(lines, cursors = {}) {
  const id = await newRun({ container: lines, ...cursors });
  await sql(
    `INSERT INTO events SELECT $1, position, now(), type, text, data
     FROM json_to_recordset($2) AS e (position int, type text, text text, data jsonb)`,
    [id, JSON.stringify(LOG.slice(0, lines))],
  );
  await sql('UPDATE runs SET last_seq = $2 WHERE id = $1', [id, lines]);
  return id;
}

beforeAll(async () => {
  const database = await databaseWith(RELEASED);
  sql = database.sql;
  await sql("INSERT INTO workspaces (id, name) VALUES ($1, 'ours')", [workspaceId]);
  await sql("INSERT INTO projects (id, workspace_id, name, repo_url) VALUES ($1, $1, 'shop', '/shop')", [
    workspaceId,
  ]);
  earlier = {
    ended: await earlierRun(LOG.length),
    midway: await earlierRun(4),
    overdue: await earlierRun(1, { overdue: 1 }),
  };
  await migrate(database.url);
  db = openDatabase(database.url);
});
afterAll(() => db.$disconnect());

describe('a run that release 0.1 left in flight', () => {
  test('has the facts of the events that were stored', async () => {
    expect(await readSandboxFacts(db, earlier.ended)).toEqual(FACTS);
    expect(await readSandboxFacts(db, earlier.overdue)).toEqual({
      sessionId: 'given',
      killedAsOverdue: true,
    });
  });

  test('gets the rest from the lines past its cursor', async () => {
    await offer(earlier.midway, LOG.slice(4));

    expect(await readSandboxFacts(db, earlier.midway)).toEqual(FACTS);
  });
});

test('the last event that states a fact decides it, however workers race over the log', async () => {
  const runId = await newRun();

  await Promise.all([7, 3, 1, 5, 2, 6, 4].map((lines) => offer(runId, LOG.slice(0, lines))));

  expect(await readSandboxFacts(db, runId)).toEqual(FACTS);
});

test('a stale worker changes no fact, even with a batch that reaches past the cursor', async () => {
  const runId = await newRun();
  await offer(runId, LOG.slice(0, 6));

  await offer(runId, LOG.slice(0, 3));
  await offer(
    runId,
    LOG.with(4, { ...result('Done, with a secret that this worker did not know'), position: 5 }),
  );

  expect(await readSandboxFacts(db, runId)).toEqual(FACTS);
});

test("a run's facts are pruned with its log, and no other run's", async () => {
  const [old, recent] = [await newRun(), await newRun()];
  for (const runId of [old, recent]) await offer(runId, LOG);
  await sql("UPDATE runs SET status = 'succeeded', finished_at = '2020-01-01' WHERE id = $1", [old]);

  await pruneLogs(db, new Date(), 'Pruned');

  expect(await readSandboxFacts(db, old)).toEqual({});
  expect(await readSandboxFacts(db, recent)).toEqual(FACTS);
});
