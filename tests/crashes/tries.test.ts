// Temporal is told that a try was lost, which spares the seconds in which it would find that out by itself.
import { Client, Connection } from '@temporalio/client';
import { Client as Postgres } from 'pg';
import { statOf } from '../../activities/containers/archive';
import { REVOCATIONS } from '../../images/layout';
import { PAUSE } from '../support/api';
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { webServer } from '../support/web-server';

const STARTED = 2;

let stack, api, temporal;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  temporal = new Client({ connection: await Connection.connect({ address: stack.record.temporalAddress }) });
});
afterAll(() => temporal.connection.close());

/** Loses each try at the step, up to that attempt. */
async function loseTries({ id: workflowId }, step, through) {
  for (let lost = 0; lost < through;) {
    const { activityId, attempt } = await until(`a try at ${step}`, async () => {
      const { raw } = await temporal.workflow.getHandle(workflowId).describe();
      return raw.pendingActivities.find(
        (each) => each.activityType.name === step && each.attempt > lost && each.state === STARTED,
      );
    });
    await temporal.activity.fail({ workflowId, activityId }, new Error('The worker is gone'));
    lost = attempt;
  }
}

test('a run in which nothing goes wrong takes two steps, and leaves no sandbox', async () => {
  const run = await api.start('echo b > a.txt');
  expect(await run.finished()).toMatchObject({ status: 'succeeded', changes: { files: 1 } });
  const workflow = temporal.workflow.getHandle(run.id);
  await workflow.result();

  const { events } = await workflow.fetchHistory();
  const steps = events.flatMap(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? [],
  );
  expect(steps.filter((name) => name !== 'claimSlot')).toEqual(['runSandbox', 'finishSandbox']);
  expect(await stack.resources(`runtree.run=${run.id}`)).toEqual([]);
});

test('the token ends before the verdict, which two tries give only once', async () => {
  const run = await (await api.start(`${PAUSE}; echo b > a.txt`)).paused();
  const postgres = new Postgres({ connectionString: stack.record.databaseUrl });
  await postgres.connect();
  const waitingTries = async () => {
    const waiting = 'SELECT FROM pg_stat_activity WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))';
    return (await postgres.query(waiting)).rowCount;
  };
  try {
    await postgres.query('SELECT pg_advisory_lock(hashtextextended($1, 0))', [run.id]);
    await run.resume();
    await until('the verdict to wait for the lock', waitingTries);
    expect(await statOf(stack.gateway, `${REVOCATIONS}/${run.id}`)).toBeDefined();

    await loseTries(run, 'finishSandbox', 1);
    await until('a second try', async () => (await waitingTries()) === 2);
  } finally {
    await postgres.end();
  }

  await temporal.workflow.getHandle(run.id).result();
  expect(await run.texts('status')).toEqual(['Queued', 'Running', 'Succeeded']);
  expect(await stack.resources(`runtree.run=${run.id}`)).toEqual([]);
});

test('a step that loses its worker every time ends the run', async () => {
  await using silent = await webServer('http', () => new Promise(() => {}), '127.0.0.1');
  const run = await api.start('true', {
    project: await api.project(`${silent.url}/shop.git`, { verify: false }),
  });
  await loseTries(run, 'runSandbox', 12);

  expect((await run.finished()).failure).toEqual({
    code: 'internal_error',
    message: expect.stringContaining('died or stalled 12 times'),
  });
});

test('workers that are lost while the agent works never fail its run', async () => {
  const run = await (await api.start(`${PAUSE}; echo b > a.txt`)).paused();
  await loseTries(run, 'runSandbox', 13);
  await until('the next try to be excused', async () => {
    const [step] = (await temporal.workflow.getHandle(run.id).describe()).raw.pendingActivities;
    return JSON.parse(step.heartbeatDetails.payloads[0].data.toString()).notLost >= 13;
  });
  await run.resume();

  expect(await run.finished()).toMatchObject({ status: 'succeeded', changes: { files: 1 } });
});

test('an error that no outage explains shows in Temporal, and ends the run at the sixth try', async () => {
  const run = await (await api.start(`${PAUSE}; echo b > a.txt`)).paused();
  await using watched = await temporalOf(stack);
  const postgres = new Postgres({ connectionString: stack.record.databaseUrl });
  await postgres.connect();
  await postgres.query(
    `ALTER TABLE runs ADD CONSTRAINT a_defect CHECK (id <> '${run.id}' OR commit IS NULL)`,
  );
  try {
    await run.resume();

    expect((await watched.failedStep(run.id)).lastFailure.message).toBe(
      "internal_error. The worker's log has the cause.",
    );
    expect((await run.finished()).failure).toEqual({
      code: 'internal_error',
      message: expect.stringContaining('a_defect'),
    });
    expect(await watched.attemptsAt(run.id, 'collectWork')).toBe(6);
  } finally {
    await postgres.query('ALTER TABLE runs DROP CONSTRAINT a_defect');
    await postgres.end();
  }
});

test('a cancel ends a saving that keeps losing its worker, and the work is saved later', async () => {
  const postgres = new Postgres({ connectionString: stack.record.databaseUrl });
  await postgres.connect();
  await postgres.query('BEGIN; LOCK TABLE diffs IN SHARE MODE');
  const run = await api.start('echo b > a.txt');
  try {
    await until('the saving', async () => {
      const blocked = await postgres.query(
        "SELECT FROM pg_locks WHERE relation = 'diffs'::regclass AND NOT granted",
      );
      return blocked.rowCount;
    });
    await loseTries(run, 'runSandbox', 1);
    await loseTries(run, 'collectWork', 1);
    await run.cancel();
    await loseTries(run, 'collectWork', 3);
    expect(await run.finished()).toMatchObject({ status: 'cancelled', commit: null });
  } finally {
    await postgres.end();
  }

  await until('the work to be saved', async () => (await run.diff()).includes('+b'));
});
