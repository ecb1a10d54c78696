import { PAUSE } from '../support/api';
import { Stack } from '../support/stack';
import { buildRelease } from '../upgrade/release';

test('runs that release 0.1 left queued get their places, and are served', async () => {
  const release = await buildRelease('0.1');
  await using stack = await new Stack(undefined, { RUNTREE_SLOTS: '1' }).up(release.cli);
  const api = stack.admin;
  const [busy, other] = [await api.project(), await api.project()];
  const holder = await (await api.start(PAUSE, { project: busy })).paused();
  const behind = await api.start('true', { project: busy });
  const ahead = await api.start('true', { project: other });
  await stack.signal('up', 'SIGINT');

  await stack.up();

  expect([await ahead.read(), await behind.read()]).toMatchObject([
    { priority: 'normal', queue: { place: 1 } },
    { priority: 'normal', queue: { place: 2 } },
  ]);
  await holder.resume();
  expect([await ahead.finished(), await behind.finished()]).toMatchObject(
    Array(2).fill({ status: 'succeeded' }),
  );
}, 600_000);
