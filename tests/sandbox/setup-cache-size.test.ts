import { cachedSetups } from '../support/setup-cache';
import { Stack } from '../support/stack';
import { until } from '../support/until';

test('the setup cache keeps to its size, by dropping what was used least lately, and all at a size of 0', async () => {
  await using stack = await new Stack(undefined, { RUNTREE_SETUP_CACHE_MB: '5' }).up();
  const api = stack.admin;
  const projectOf = (megabytes) =>
    api.project(undefined, { setup: `echo installing; head -c ${megabytes}M /dev/urandom > ~/packages` });
  const installs = async (project) => (await (await api.start('true', { project })).output()).length > 0;
  const [used, unused, last, huge] = await Promise.all([2, 2, 2, 6].map(projectOf));

  for (const project of [used, unused, used, last]) await installs(project);
  const refused = await api.start('true', { project: huge });

  expect((await refused.finished()).status).toBe('succeeded');
  expect(await refused.texts('notice')).toContainEqual(
    expect.stringMatching(/not cached: it takes 6.*room for 5/),
  );
  expect([await installs(used), await installs(last), await installs(unused)]).toEqual([false, false, true]);

  expect(await cachedSetups(stack)).toHaveLength(2);
  await stack.signal('up', 'SIGINT');
  stack.settings.RUNTREE_SETUP_CACHE_MB = '0';
  await stack.up();
  await until('the cache to be empty', async () => (await cachedSetups(stack)).length === 0);
});
