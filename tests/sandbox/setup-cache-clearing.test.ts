import { hash, randomUUID } from 'node:crypto';
import { cachedSetups, inSetupCache } from '../support/setup-cache';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

async function installs(project, more = '') {
  const run = await startWorkflow(api, `\n  work: ${sh('true', more)}`, { project });
  await run.finished();
  return (await run.outputOf('work')).includes('installing');
}

/** Runs the setup, and returns the name of the file that the cache gained. */
async function cache(project, more = '') {
  const before = await cachedSetups(stack);
  expect(await installs(project, more)).toBe(true);
  const added = (await cachedSetups(stack)).filter((name) => !before.includes(name));
  expect(added).toHaveLength(1);
  return added[0];
}

const removalOf = (name) => until('the file to go', async () => !(await cachedSetups(stack)).includes(name));

test('a secret that a setup wrote is not cached in the clear, and goes when it is replaced or deleted', async () => {
  const value = randomUUID();
  await api.post('/secrets', { name: 'REGISTRY_TOKEN', value });
  const withSecret = 'env: { TOKEN: { secret: REGISTRY_TOKEN } }';
  const project = await api.project(undefined, { setup: 'echo installing; echo "$TOKEN" > ~/token' });

  const first = await cache(project, withSecret);
  expect(await inSetupCache(stack, `grep -c ${value} ${first}`)).toEqual(['0']);
  expect(await installs(project, withSecret)).toBe(false);

  await api.post('/secrets', { name: 'REGISTRY_TOKEN', value: randomUUID() });
  await removalOf(first);

  const second = await cache(project, withSecret);
  await api.send('DELETE', '/secrets/REGISTRY_TOKEN');
  await removalOf(second);
});

test('a damaged result is not restored, and `runtree cache clear` voids and deletes the rest', async () => {
  const project = await api.project(undefined, { setup: 'echo installing' });
  const name = await cache(project);
  await inSetupCache(stack, `echo damage | dd of=${name} bs=1 seek=5000 conv=notrunc`);
  expect([await installs(project), await installs(project)]).toEqual([true, false]);

  expect((await stack.cli(['cache', 'clear'])).stdout).toContain('Cleared');

  expect(await installs(project)).toBe(true);
  await removalOf(name);
});

test('a result that release 0.1 stored is deleted', async () => {
  const name = hash('sha256', 'a key of that release');

  expect(await inSetupCache(stack, `tar -cf ${name} /etc/hostname && echo stored`)).toContain('stored');

  await removalOf(name);
});
