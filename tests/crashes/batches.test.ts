import { PAUSE } from '../support/api';
import { startBatch } from '../support/batch';
import { makeRepo } from '../support/repo';
import { Stack } from '../support/stack';
import { until } from '../support/until';

let stack;
beforeAll(async () => (stack = await new Stack().up()));
afterAll(() => stack.destroy());

test('with two workers, of which one is killed at each stage, a batch makes every child once and lands once', async () => {
  const api = await stack.newWorkspace();
  const remote = makeRepo({ 'list.txt': 'first\n' }).clone('--bare');
  const project = await api.project(remote.path);
  await using second = stack.startWorker();
  await second.ready;
  const items = { apples: 'echo apples >> list.txt', pears: 'echo pears >> list.txt' };
  const batch = await startBatch(api, items, { project, land: 'merge', verify: { lint: 'true' } });
  const crashAt = async (nodeId, count = 1) => {
    await until(nodeId, async () => (await batch.runsOf(nodeId)).length >= count, 150);
    await stack.crash('worker');
  };

  await crashAt('_combine');
  await crashAt('pears', 2);
  const { commit } = await batch.approval();
  await batch.approve({ commit });
  await crashAt('_landing');

  expect(await batch.path()).toEqual([
    ...['_base', 'apples', 'pears', '_combine', '_verify', 'pears', '_combine', '_verify'].map(
      (name) => `${name}:succeeded`,
    ),
    '_approval:approve',
    '_landing:landed',
  ]);
  const [verification, approval, landing] = (await batch.tree()).children.slice(-3);
  expect([approval.follows, landing.follows]).toEqual([[verification.id], [verification.id, approval.id]]);
  expect((await batch.read()).message).toBe('2 landed');
  expect(remote.git('rev-list', 'main').split('\n')).toEqual([
    commit,
    expect.any(String),
    expect.any(String),
  ]);
  expect(remote.git('show', 'main:list.txt')).toBe('first\napples\npears');
}, 400_000);

test('an item whose sandbox is killed starts again by itself', async () => {
  const api = await stack.newWorkspace();
  const batch = await startBatch(
    api,
    { apples: `echo apples > list.txt; ${PAUSE}` },
    { verify: { lint: 'true' } },
  );
  const first = await api.handle(await batch.at('work', 'running')).paused();

  await first.container.kill();
  expect((await first.finished()).failure.code).toBe('interrupted');
  await (await api.handle(await batch.at('work', 'running')).paused()).resume();

  await batch.itemIs('apples', 'ready');
});
