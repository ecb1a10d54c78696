import { PAUSE } from '../support/api';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let api;
beforeAll(async () => (api = await (await sharedStack()).newWorkspace()));

const issue = { number: 12, url: 'https://forge.example/shop/issues/12' };
const record = async (run) => [await run.read(), await run.events(), await run.diff()];
const statuses = (answers) => answers.map(({ status }) => status).sort();
const history = async ({ taskId }) => (await api.get(`/tasks/${taskId}/runs`)).items;

async function ended(script, settings = {}) {
  const run = await api.start(script, settings);
  await run.finished();
  return run;
}

describe('restart', () => {
  test('runs the task afresh on the latest commit, and leaves the earlier run and its log as they were', async () => {
    const repo = makeRepo({ 'a.txt': 'one\n' });
    const first = await ended('cat a.txt; echo new > new.txt; exit 1', {
      project: await api.project(repo.path),
    });
    const before = await record(first);
    repo.commit({ 'a.txt': 'two\n' });

    const second = await api.startAt(`/tasks/${first.taskId}/restart`, {});

    expect(await second.output()).toEqual(['two']);
    expect(await record(first)).toEqual(before);
    expect((await history(first)).map(({ id, attempt }) => [id, attempt])).toEqual([
      [second.id, 2],
      [first.id, 1],
    ]);
  });

  test('with changes edits the task, and keeps the issue link unless it is set to null', async () => {
    const first = await ended('echo one', { issue, notes: 'Keep me' });
    const path = `/tasks/${first.taskId}`;

    expect(
      await (await api.startAt(`${path}/restart`, { prompt: 'echo two', title: 'Edited' })).output(),
    ).toEqual(['two']);
    expect(await api.get(path)).toMatchObject({
      prompt: 'echo two',
      title: 'Edited',
      issue,
      notes: 'Keep me',
    });
    expect((await first.read()).spec.prompt).toBe('echo one');

    await (await api.startAt(`${path}/restart`, { issue: null })).finished();
    expect(await api.get(path)).toMatchObject({ prompt: 'echo two', issue: null, attempt: 3 });
  });

  test('that is refused changes nothing', async () => {
    const run = await ended('true');
    const path = `/tasks/${run.taskId}`;
    const before = await api.get(path);
    const refused = async (body) =>
      (await api.send('POST', `${path}/restart`, { title: 'Edited', ...body })).body.detail;

    expect(await refused({ projectId: (await api.project()).id })).toMatch(
      /^projectId: a task's project never changes/,
    );
    expect(await refused({ parentTaskId: run.taskId })).toMatch(/^parentTaskId: would make a cycle/);
    await api.post(`/projects/${before.projectId}/archive`);
    expect(await refused({})).toMatch(/project is archived/);

    expect(await api.get(path)).toEqual(before);
    expect(await history(run)).toHaveLength(1);
  });

  test('clicked many times at once starts one run', async () => {
    const first = await ended('true');

    const answers = await Promise.all(
      ['A', 'B', 'C', 'D'].map((title) =>
        api.send('POST', `/tasks/${first.taskId}/restart`, { title, prompt: PAUSE }),
      ),
    );

    expect(statuses(answers)).toEqual([201, 409, 409, 409]);
    const started = answers.find(({ status }) => status === 201).body;
    expect((await api.get(`/tasks/${first.taskId}`)).title).toBe(started.title);
    await api.handle(started).cancel();
  });
});

describe('replay', () => {
  test('repeats the frozen spec on the same commit, as the next attempt, and leaves the task alone', async () => {
    const repo = makeRepo({ 'a.txt': 'one\n' });
    const first = await ended('cat a.txt', {
      project: await api.project(repo.path),
      limits: { memoryMb: 256 },
    });
    const before = await record(first);
    repo.commit({ 'a.txt': 'two\n' });
    await api.patch(`/tasks/${first.taskId}`, { prompt: 'echo edited' });
    const replay = (overrides) => api.startAt(`/runs/${first.id}/replay`, { overrides });

    expect(await (await replay(undefined)).output()).toEqual(['one']);
    expect(await (await replay({ ref: 'main' })).output()).toEqual(['two']);
    const overridden = await replay({ prompt: 'echo other', limits: { idleSeconds: 99 } });

    expect(await overridden.output()).toEqual(['other']);
    expect(await overridden.read()).toMatchObject({
      attempt: 4,
      replayOfRunId: first.id,
      spec: { limits: { memoryMb: 256, idleSeconds: 99 } },
    });
    expect(await api.get(`/tasks/${first.taskId}`)).toMatchObject({
      prompt: 'echo edited',
      limits: { memoryMb: 256 },
      latestRunId: overridden.id,
    });
    expect(await record(first)).toEqual(before);
  });

  test('cannot move to another repository, or take a setting that its agent cannot honour', async () => {
    const { id } = await ended('true');

    await expect(api.post(`/runs/${id}/replay`, { overrides: { repoUrl: '/etc' } })).rejects.toThrow(
      '400 overrides.repoUrl',
    );
    await expect(api.post(`/runs/${id}/replay`, { overrides: { model: 'opus' } })).rejects.toThrow(
      'uses no model',
    );
  });

  test('clicked twice starts one run', async () => {
    const first = await ended('true');

    const answers = await Promise.all(
      [1, 2].map(() => api.send('POST', `/runs/${first.id}/replay`, { overrides: { prompt: PAUSE } })),
    );

    expect(statuses(answers)).toEqual([201, 409]);
    await api.handle((await history(first))[0]).cancel();
  });
});

test('an Idempotency-Key starts one run on every route that starts one, and cannot be reused for another request', async () => {
  const first = await ended('true');

  for (const path of [
    `/tasks/${first.taskId}/runs`,
    `/tasks/${first.taskId}/restart`,
    `/runs/${first.id}/replay`,
  ]) {
    const send = () => api.send('POST', path, {}, { 'Idempotency-Key': path });
    const answers = await Promise.all([send(), send(), send()]);
    await api.handle(answers[0].body).finished();
    answers.push(await send());

    expect(answers.map(({ status, body }) => [status, body.id])).toEqual(
      Array(4).fill([201, answers[0].body.id]),
    );
  }

  expect(await history(first)).toHaveLength(4);
  const path = `/tasks/${first.taskId}/restart`;
  expect(await api.send('POST', path, { title: 'Other' }, { 'Idempotency-Key': path })).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining('different request') },
  });
});

test('the task mirrors its latest run, and an older run that ends late leaves the mirror alone', async () => {
  const task = await api.task(`${PAUSE}; exit 1`);
  const mirrorOf = ({ id, status, containerId, branch, startedAt, finishedAt }) => ({
    latestRunId: id,
    status,
    containerId,
    branch,
    startedAt,
    finishedAt,
  });
  expect(task).toMatchObject({ status: null, attempt: 0 });

  const older = await (await api.startAt(`/tasks/${task.id}/runs`)).paused();
  expect(await api.get(`/tasks/${task.id}`)).toMatchObject({
    ...mirrorOf(await older.read()),
    status: 'running',
  });
  const newer = await (
    await api.startAt(`/runs/${older.id}/replay`, { overrides: { prompt: 'true' } })
  ).finished();
  await older.resume();

  expect((await older.finished()).status).toBe('failed');
  expect(await api.get(`/tasks/${task.id}`)).toMatchObject({ ...mirrorOf(newer), status: 'succeeded' });
});
