import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PAUSE } from '../support/api';
import { makeRepo, scratch } from '../support/repo';
import { Stack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';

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

const hook = () => join(repo.path, '.git/hooks/pre-receive');
const start = (script) => stack.admin.start(script, { project, gitWorkflow: 'branch' });

/** Makes each push to the repository hang, and gives a function that waits for one. */
function stallPushes() {
  const mark = join(scratch(), 'pushing');
  const script = `#!/bin/sh\ntouch ${mark}\nwhile [ -e "$0" ] && echo waiting >&2; do sleep 0.2; done\nexit 1`;
  writeFileSync(hook(), script, { mode: 0o755 });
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
    lastFailure: { message: expect.stringContaining(repo.path) },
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
