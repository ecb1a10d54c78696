import { CALL_USD, SONNET, WAIT } from '../support/claude';
import { failingFirst } from '../support/failing-replies';
import { bash, say, scriptedModel } from '../support/model';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await new Stack().up()));
beforeEach(async () => (api = await stack.newWorkspace()));
afterAll(() => stack.destroy());

const SPENDS_WHEN_RESUMED = [bash(WAIT), bash('echo call >> spent.txt')];

async function waiting(run) {
  await until('its first call', async () => (await run.read()).usage.calls > 0);
  run.container = await run.findContainer();
  return run;
}

/** Frozen, so that the supervisor starts no other. */
function freezeWorker() {
  const pid = stack.pid('worker');
  process.kill(pid, 'SIGSTOP');
  return { [Symbol.dispose]: () => process.kill(pid, 'SIGKILL') };
}

test("a run's budget stops it while the worker is down", async () => {
  await using model = await scriptedModel(api, SPENDS_WHEN_RESUMED);
  const run = await waiting(await api.start('Spend', { ...SONNET, budget: { usd: 4 * CALL_USD } }));

  {
    using frozen = freezeWorker();
    await run.resume();
    await run.container.wait();
    expect(model.requests).toHaveLength(4);
  }

  expect(await run.finished()).toMatchObject({
    failure: { code: 'budget_exceeded' },
    costUsd: expect.closeTo(4 * CALL_USD, 8),
    changes: { additions: 3 },
  });
});

test("three agents keep to their tree's budget while the worker is down, and spend the rest when it is back", async () => {
  await using model = await scriptedModel(api, SPENDS_WHEN_RESUMED);
  const allowed = 24;
  const spender = `{ kind: agent, model: ${SONNET.model}, prompt: Spend }`;
  const run = await startWorkflow(
    api,
    ` { all: { kind: workflow, parallel: { a: ${spender}, b: ${spender}, c: ${spender} } } }`,
    { head: `budget: { usd: ${allowed * CALL_USD} }` },
  );
  const agents = await Promise.all(
    ['a', 'b', 'c'].map(async (name) => waiting(api.handle(await run.at(name, 'running')))),
  );

  {
    using frozen = freezeWorker();
    await Promise.all(agents.map((agent) => agent.resume()));
    await until('most of the budget to be spent', () => model.requests.length >= allowed * 0.75);
  }

  const { totalCostUsd } = await run.finished();
  expect(model.requests.length).toBeGreaterThanOrEqual(allowed);
  expect(model.requests.length).toBeLessThanOrEqual(allowed + agents.length);
  expect(totalCostUsd).toBeCloseTo(model.requests.length * CALL_USD, 8);
});

test('a gateway that is removed forgets nothing that was spent', async () => {
  await using model = await scriptedModel(api, SPENDS_WHEN_RESUMED);
  const run = await waiting(await api.start('Spend', { ...SONNET, budget: { usd: 3 * CALL_USD } }));

  await stack.gateway.remove({ force: true });
  await run.resume();

  expect(await run.finished()).toMatchObject({ failure: { code: 'budget_exceeded' }, usage: { calls: 3 } });
  expect(model.requests).toHaveLength(3);
});

test('a call that is in flight when the gateway dies is counted, once', async () => {
  await using model = await scriptedModel(api, [say('Done')]);
  using provider = await failingFirst([() => {}], model.url);
  await api.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: model.key, baseUrl: provider.url });
  const run = await api.start('Do it', SONNET);
  await until('its first call', () => provider.calls > 0);

  await stack.gateway.remove({ force: true });

  const { output, usage, costUsd } = await run.finished();
  expect({ output, calls: usage.calls }).toEqual({ output: 'Done', calls: 2 });
  expect(costUsd).toBeGreaterThan(CALL_USD);
  expect(await run.texts('usage')).toContainEqual(expect.stringContaining(': about '));
});

test('a wait for a limit outlasts the worker and Temporal', async () => {
  const replies = [{ status: 400, error: { message: 'Your credit balance is too low' } }];
  await using model = await scriptedModel(api, [() => replies.shift() ?? say('Done')]);
  const onLimit = { action: 'wait', seconds: 10 };
  const { id: profileId } = await api.post('/profiles', { name: 'patient', ...SONNET, onLimit });
  const first = await (await api.start('Do it', { agent: null, profileId })).finished();

  await stack.crash('worker');
  await stack.crash('temporal');

  expect(await api.handle({ id: first.continuedInRunId }).finished()).toMatchObject({ output: 'Done' });
  expect(model.requests).toHaveLength(2);
});
