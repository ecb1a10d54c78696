import { renameSync } from 'node:fs';
import { addGitTrigger } from '../support/forges/git-trigger';
import { makeRepo } from '../support/repo';
import { Stack } from '../support/stack';
import { until } from '../support/until';

let stack, api;
beforeAll(async () => (api = (stack = await new Stack().up()).admin));
afterAll(() => stack.destroy());

async function polled(repo, settings = {}) {
  const trigger = await addGitTrigger(api, await api.project(repo.path), {
    event: 'push',
    pollEvery: '5s',
    ...settings,
  });
  const cursor = async () =>
    (await stack.sql('SELECT cursor FROM triggers WHERE id = $1', [trigger.id]))[0].cursor;
  await until('the first poll', cursor);
  return { ...trigger, cursor };
}

test('a push made while the worker was down starts one run, with two workers polling', async () => {
  const repo = makeRepo();
  const trigger = await polled(repo);
  await using second = stack.startWorker();
  await second.ready;

  await stack.signal('worker', 'SIGKILL');
  repo.git('branch', 'unwatched');
  const commit = repo.commit({ 'b.txt': 'b' });

  expect((await trigger.ran('to main')).triggerContext).toMatchObject({
    event: 'push',
    branch: 'main',
    commit,
  });
  const { polledAt } = await trigger.cursor();
  await until('a further poll', async () => (await trigger.cursor()).polledAt > polledAt);
  expect(await trigger.deliveries()).toHaveLength(1);
});

test('paths are compared across all commits since the last poll, and a forced push may match any', async () => {
  const repo = makeRepo();
  const trigger = await polled(repo, { branches: ['many', 'forced'], paths: ['src/'] });
  const work = repo.clone();

  for (const path of ['src/a.js', 'b.md', 'c.md']) work.commit({ [path]: 'x' });
  work.git('push', 'origin', 'HEAD:many');
  work.git('reset', '--hard', 'origin/main');
  work.commit({ 'd.md': 'x' });
  work.git('push', 'origin', 'HEAD:forced');
  await trigger.ran('to many');
  await trigger.logged('to forced.*: declined: No changed file matches src/');

  work.git('commit', '--amend', '--message=Other');
  work.git('push', '--force', 'origin', 'HEAD:forced');
  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('gc', '--prune=now');
  await trigger.ran('to forced');
});

test('a repository that cannot be read shows on the trigger, and what was pushed during a pause does not count', async () => {
  const repo = makeRepo();
  const trigger = await polled(repo);

  renameSync(repo.path, `${repo.path}-away`);
  expect(await until('the problem', async () => (await trigger.read()).problem)).toMatch(/Could not read/);
  renameSync(`${repo.path}-away`, repo.path);

  await api.post(`${trigger.path}/pause`);
  await until('polling to stop', async () => !(await trigger.cursor()));
  repo.commit({ 'b.txt': 'b' });
  await api.post(`${trigger.path}/resume`);
  await until('polling to go on', trigger.cursor);

  expect(await trigger.deliveries()).toEqual([]);
  expect((await trigger.read()).problem).toBeNull();
});
