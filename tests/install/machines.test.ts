import { freePort } from '../../cli/stack/ports';
import { Api, PAUSE } from '../support/api';
import { joinStack, secondEngine } from '../support/machine';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';
import { expectAccessible, shows, useBrowser } from '../web/browser';

const { open } = useBrowser();
let stack, api, far;
beforeAll(async () => {
  far = await secondEngine();
  stack = await new Stack(undefined, { RUNTREE_SLOTS: '1', RUNTREE_ENGINE_LOST_AFTER: '12s' }).up();
  api = stack.admin;
}, 600_000);
afterAll(async () => {
  await stack.destroy();
  await far[Symbol.asyncDispose]();
});

const farWorker = (more = {}) =>
  joinStack(stack, 'worker.js', { DOCKER_HOST: far.host, RUNTREE_ENGINE: 'far', ...more });
const engineIs = (name, state) =>
  until(`${name} to be ${state}`, async () =>
    (await api.get('/engines')).engines.some((engine) => engine.name === name && engine.state === state),
  );

test.each([
  [{ RUNTREE_ENGINE: 'local' }, 'The name local belongs to another Docker engine'],
  [{ DOCKER_HOST: process.env.TEST_DOCKER_HOST }, 'already has the name local'],
  [{ RUNTREE_SECRETS_KEY: '0'.repeat(64) }, 'has another secrets key'],
])('a worker with %j is refused', async (settings, message) => {
  expect(await farWorker(settings).ended).toContain(message);
});

test('a workflow crosses two engines; when one is killed, its run fails and is retried on the other', async () => {
  await using worker = farWorker();
  await engineIs('far', 'ready');
  const run = await startWorkflow(
    api,
    `
    both:
      kind: workflow
      parallel: { a: ${sh('echo a2 > a.txt')}, b: ${sh('echo b > b.txt')} }
      next: ask
    ask: { kind: human, next: last }
    last: ${sh(`cat a.txt b.txt | tee c.txt; ${PAUSE}`, 'retry: { attempts: 2, backoff: 1s }')}`,
  );
  await run.at('ask');
  expect([(await run.node('a')).engine, (await run.node('b')).engine].sort()).toEqual(['far', 'local']);

  await run.decide('ask', 'approve');
  const doomed = await run.at('last', 'running');
  await api.handle(doomed).printed('paused');
  expect((await api.get('/engines')).engines).toMatchObject([
    { name: 'far', busySlots: 1, workers: [{ version: expect.any(String) }] },
    { name: 'local', busySlots: 0 },
  ]);
  const page = await open(api, '/settings/engines');
  await shows(page.getByRole('region', { name: 'far' }), '1 of 1 slot');
  await expectAccessible(page);
  await worker.kill();
  await far.stop();

  expect(await api.handle(doomed).finished()).toMatchObject({
    outcome: 'error',
    failure: { code: 'engine_lost' },
  });
  const retry = await api.handle(await run.at('last', 'running')).paused();
  await retry.resume();
  expect([await retry.output(), (await retry.read()).engine]).toEqual([['a2', 'b', 'paused'], 'local']);
  expect((await run.finished()).status).toBe('succeeded');

  await far.start();
  await using back = farWorker();
  await until('the work of the lost run', async () => (await api.handle(doomed).read()).changes?.files === 1);
  await until(
    'its container to go',
    async () => (await stack.resources('runtree.run', far.docker)).length === 0,
  );
}, 300_000);

test('an engine without Docker gets no runs while another is ready, and is removed once it is silent', async () => {
  await far.stop();
  await using worker = farWorker();
  await engineIs('far', 'unhealthy');

  const runs = [await api.start('true'), await api.start('true')];

  expect(await Promise.all(runs.map((run) => run.finished()))).toMatchObject(
    Array(2).fill({ status: 'succeeded', engine: 'local' }),
  );
  expect((await stack.cli(['engines', 'remove', 'far'])).stderr).toContain('Stop it first');
  await worker.kill();
  await engineIs('far', 'silent');
  await stack.cli(['engines', 'remove', 'far']);
  expect((await stack.cli(['engines'])).stdout).toMatch(/^ENGINE.*\nlocal +ready +0 of 1 [^]*0 runs waiting/);
});

test('a second API serves what the first has accepted', async () => {
  const port = await freePort();
  await using second = joinStack(stack, 'api/main.js', { RUNTREE_PORT: String(port) });
  const other = new Api(`http://127.0.0.1:${port}`, api.token);
  await until('the second API', () => other.get('/me'));

  const run = await startWorkflow(api, '\n  ask: { kind: human, next: done }\n  done: { kind: end }');
  await other.post(`/runs/${(await run.at('ask')).id}/decision`, { choice: 'approve' });

  expect((await other.handle(run).finished()).status).toBe('succeeded');
});
