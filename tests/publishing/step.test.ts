import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as Postgres } from 'pg';
import { PAUSE } from '../support/api';
import { makeRepo, scratch } from '../support/repo';
import { Stack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';

const CANCEL_REQUESTED = 3;
const WORK = 'echo b > a.txt; echo 7 > "$RUNTREE_OUTPUT"';

let stack, temporal, repo, project;
beforeAll(async () => {
  stack = await new Stack(undefined, { RUNTREE_SLOTS: '1' }).up();
  temporal = await temporalOf(stack);
});
afterAll(async () => {
  await temporal[Symbol.asyncDispose]();
  await stack[Symbol.asyncDispose]();
});
beforeEach(async () => {
  repo = makeRepo();
  project = await stack.admin.project(repo.path);
});

const hook = (name = 'pre-receive') => join(repo.path, '.git/hooks', name);
const start = (script) => stack.admin.start(script, { project, gitWorkflow: 'branch' });

/** Makes each push to the repository hang, and gives a function that waits for one. */
function stallPushes(hookName?) {
  const mark = join(scratch(), 'pushing');
  const script = `#!/bin/sh\ntouch ${mark}\nwhile [ -e "$0" ] && echo waiting >&2; do sleep 0.2; done\nexit 1`;
  writeFileSync(hook(hookName), script, { mode: 0o755 });
  return () => until('the push', () => existsSync(mark));
}

test('a slow push holds no slot, shows in Temporal, and is ended by a cancel', async () => {
  const pushing = stallPushes();
  const run = await start(WORK);
  await pushing();

  expect(await temporal.pendingStep(run.id)).toMatchObject({ activityType: { name: 'publishRun' } });
  expect((await (await stack.admin.start('true')).finished()).status).toBe('succeeded');
  expect((await run.read()).status).toBe('running');

  await run.cancel();
  expect(await run.finished()).toMatchObject({
    status: 'cancelled',
    branch: null,
    output: 7,
    exitCode: 0,
    changes: { files: 1 },
  });
  expect(repo.git('branch', '--list', 'runtree/*')).toBe('');
});

test('a push that the remote had taken when it was cancelled is recorded', async () => {
  const pushing = stallPushes('post-receive');
  const run = await start(WORK);
  await pushing();
  await run.cancel();

  const { status, branch, commit } = await run.finished();
  expect([status, repo.git('rev-parse', branch)]).toEqual(['cancelled', commit]);
});

test('a cancel from Temporal that meets a failing try still cancels the run', async () => {
  const postgres = new Postgres({ connectionString: stack.record.databaseUrl });
  await postgres.connect();
  const run = await start(WORK);
  try {
    // The try waits for this lock, and so cannot report the cancel itself.
    await postgres.query('BEGIN; LOCK TABLE publications');
    await until('publishing', async () => {
      const step = await temporal.pendingStep(run.id);
      return step?.activityType.name === 'publishRun' && step.lastStartedTime;
    });
    await temporal.workflow.getHandle(run.id).cancel();
    await until('the cancel', async () => (await temporal.pendingStep(run.id)).state === CANCEL_REQUESTED);
    await temporal.loseTry(run.id);

    expect((await run.finished()).status).toBe('cancelled');
  } finally {
    await postgres.end();
  }
});

test('a run that Temporal loses while it publishes goes on publishing', async () => {
  const pushing = stallPushes();
  const run = await start(WORK);
  await pushing();

  process.kill(stack.pid('worker'), 'SIGSTOP');
  await temporal.forget(run.id);
  rmSync(hook());
  await stack.crash('worker');

  const { status, branch, commit, output } = await run.finished();
  expect([status, output, repo.git('rev-parse', branch)]).toEqual(['succeeded', 7, commit]);
});

test('a remote that is away for a moment shows as a failed try, and the next try pushes', async () => {
  const run = await (await start(`${PAUSE}; ${WORK}`)).paused();
  renameSync(repo.path, `${repo.path}-away`);
  await run.resume();

  const step = await temporal.failedStep(run.id);
  renameSync(`${repo.path}-away`, repo.path);

  expect(step).toMatchObject({
    activityType: { name: 'publishRun' },
    lastFailure: { message: expect.stringContaining('publish_failed') },
  });
  const { status, branch, commit, output } = await run.finished();
  expect([status, output, repo.git('rev-parse', branch)]).toEqual(['succeeded', 7, commit]);
});

test('a remote that stays away fails the run, which keeps its work', async () => {
  const run = await (await start(`${PAUSE}; ${WORK}`)).paused();
  renameSync(repo.path, `${repo.path}-away`);
  await run.resume();

  expect(await run.finished()).toMatchObject({
    failure: { code: 'publish_failed' },
    output: 7,
    changes: { files: 1 },
  });
  expect(await temporal.attemptsAt(run.id, 'publishRun')).toBe(4);
});
