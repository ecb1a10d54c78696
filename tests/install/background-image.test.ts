import { CORE_IMAGE, DEFAULT_IMAGE } from '../../activities/containers/image';
import { CLI } from '../support/cli';
import { makeRepo } from '../support/repo';
import { sharedStack, Stack } from '../support/stack';
import { until } from '../support/until';
import { webServer } from '../support/web-server';

/** An npm registry that keeps every request waiting, until it is told to refuse those that have come. */
async function slowRegistry() {
  const waiting = [];
  const server = await webServer('http', () => new Promise((answer) => waiting.push(answer)));
  return {
    ...server,
    asked: () => until('the build to ask the registry', () => waiting.length > 0),
    refuse: () => waiting.splice(0).forEach((answer) => answer(undefined)),
  };
}

test('the sample does not wait for the agents, other runs do, and their build is taken up until it works', async () => {
  await using registry = await slowRegistry();
  // This version gives the default image a tag that the engine lacks.
  const settings = { RUNTREE_OPENCLAUDE_VERSION: '0.0.0', npm_config_registry: registry.url };
  await using stack = await new Stack(undefined, settings).up(CLI, { sample: true });
  const api = stack.admin;
  const imageCheck = async () => (await api.get('/health')).checks.find(({ name }) => name === 'image');
  const printed = (pattern) => until(`\`up\` to print ${pattern}`, () => pattern.test(stack.printed));

  expect(stack.printed).toMatch(/fix +succeeded.*proof +succeeded.*review +waiting/s);
  expect(await stack.sql('SELECT DISTINCT image FROM runs WHERE image IS NOT NULL')).toEqual([
    { image: CORE_IMAGE },
  ]);
  expect((await api.get('/projects')).items).toMatchObject([{ name: 'sample', image: null }]);
  // Before any step has ended, so that stopping `up` does not leave the project with `core`.
  expect(
    await stack.sql(`SELECT at < (SELECT min(finished_at) FROM runs) AS early FROM audit_entries
                     WHERE action = 'Change a project' ORDER BY position DESC LIMIT 1`),
  ).toEqual([{ early: true }]);
  await printed(/The agents and the compiler are being installed, at step \d+ of \d+/);
  expect(await imageCheck()).toMatchObject({ status: 'warning' });

  await registry.asked();
  await stack.crash('worker');
  registry.refuse();
  await registry.asked();

  const run = await api.start('true');
  await until('the run to say what it waits for', async () =>
    (await run.texts('output')).some((text) => text.startsWith('Building the image runtree-node:')),
  );
  await until('the run to end', async () => {
    registry.refuse();
    return (await run.read()).finishedAt;
  });
  expect(await run.read()).toMatchObject({ image: null, failure: { code: 'image_missing' } });
  await printed(/did not build: .*404.*keeps trying/s);

  registry.refuse();
  await registry.asked();
}, 300_000);

test('a run that needs more than `core` has gets the default image', async () => {
  const api = await (await sharedStack()).newWorkspace();
  const imageFor = async (files) => {
    const project = await api.project(makeRepo(files).path, { image: 'core' });
    const { status, image } = await (await api.start('true', { project })).finished();
    return { status, image };
  };

  expect(await imageFor({ 'README.md': '' })).toEqual({ status: 'succeeded', image: CORE_IMAGE });
  expect(await imageFor({ '.nvmrc': '24' })).toEqual({ status: 'succeeded', image: DEFAULT_IMAGE });
});
