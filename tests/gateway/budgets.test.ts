import { bash, say, scriptedModel, tokens } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { CALL_USD, SONNET, spendsForever, WAIT } from '../support/claude';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

test('tokens and cost are known while the agent works', async () => {
  await using model = await scriptedModel(api, [bash(WAIT), say('Done')]);
  const run = await api.start('Wait', SONNET);

  await until('the first call to be metered', async () => (await run.read()).usage.calls > 0);
  expect(await run.read()).toMatchObject({
    status: 'running',
    usage: { calls: 1, inputTokens: 1000, outputTokens: 50 },
    costUsd: expect.closeTo(CALL_USD, 8),
  });

  run.container = await run.findContainer();
  await run.resume();
  expect((await run.finished()).costUsd).toBeCloseTo(model.requests.length * CALL_USD, 8);
});

test("a run's budget stops it and keeps its work, and a follow-up with more goes on", async () => {
  const repo = makeRepo();
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('Finish') ? [say('Finished')] : spendsForever(),
  );
  const project = await api.project(repo.path);
  const run = await api.start('Spend', { ...SONNET, project, budget: { usd: 2.5 * CALL_USD } });

  expect(await run.finished()).toMatchObject({
    failure: { code: 'budget_exceeded', message: expect.stringContaining('its budget of $0.0094') },
    usage: { calls: 3 },
  });
  expect(model.requests).toHaveLength(3);
  expect(repo.patched(await run.diff()).read('spent.txt')).toBe('call\n'.repeat(3));

  const followUp = await api.startAt(`/runs/${run.id}/follow-up`, { prompt: 'Finish', budget: { usd: 1 } });
  expect(await followUp.finished()).toMatchObject({ output: 'Finished', usage: { calls: 1 } });
});

test('three parallel agents are stopped by one budget for their tree', async () => {
  await using model = await scriptedModel(api, spendsForever());
  const allowed = 12;
  const spender = `{ kind: agent, model: ${SONNET.model}, prompt: Spend }`;
  const run = await startWorkflow(
    api,
    ` { all: { kind: workflow, parallel: { a: ${spender}, b: ${spender}, c: ${spender} } } }`,
    { head: `budget: { usd: ${allowed * CALL_USD} }` },
  );

  const { status, totalCostUsd } = await run.finished();
  const agents = await Promise.all(['a', 'b', 'c'].map(async (name) => api.handle(await run.node(name))));

  expect(status).toBe('failed');
  expect(totalCostUsd).toBeCloseTo(model.requests.length * CALL_USD, 8);
  expect(model.requests.length).toBeGreaterThanOrEqual(allowed);
  expect(model.requests.length).toBeLessThanOrEqual(allowed + agents.length);
  for (const agent of agents) {
    const { failure, usage, changes } = await agent.read();
    expect(failure).toMatchObject({
      code: 'budget_exceeded',
      message: expect.stringMatching(/^The workflow/),
    });
    expect(changes?.additions ?? 0).toBe(usage.calls);
  }
});

test('a node on the default model is stopped by its budget, which a retry does not renew', async () => {
  await using model = await scriptedModel(api, spendsForever());

  const run = await startWorkflow(
    api,
    ' { fix: { kind: agent, prompt: Spend, budget: { usd: 0.001 }, retry: 2 } }',
  );

  expect(await run.path()).toEqual(['fix:error']);
  expect((await run.read()).failure.code).toBe('budget_exceeded');
  expect(model.requests).toHaveLength(1);
});

test("a project's monthly budget stops one run, and refuses the next before it has a container", async () => {
  await using model = await scriptedModel(api, spendsForever());
  const project = await api.project(undefined, { monthlyBudgetUsd: 2 * CALL_USD });
  const failure = {
    code: 'budget_exceeded',
    message: expect.stringContaining('This month, the project shop'),
  };

  expect(await (await api.start('Spend', { ...SONNET, project })).finished()).toMatchObject({ failure });
  expect(await (await api.start('Spend', { ...SONNET, project })).finished()).toMatchObject({
    failure,
    containerId: null,
  });

  expect(model.requests).toHaveLength(2);
  expect((await api.get(`/projects/${project.id}`)).spentThisMonthUsd).toBeCloseTo(2 * CALL_USD, 8);
  expect(await (await api.start('echo free', { project })).output()).toEqual(['free']);
});

describe('a model with no known price', () => {
  const unknown = { agent: 'claude', model: 'acme-coder' };

  test('is never called under a budget in dollars alone', async () => {
    await using model = await scriptedModel(api, [say('Done')]);

    const run = await (await api.start('Anything', { ...unknown, budget: { usd: 5 } })).finished();

    expect(run.failure).toMatchObject({ code: 'model_unpriced', message: expect.stringContaining('prices') });
    expect(model.requests).toEqual([]);
  });

  test('is stopped by a budget in tokens, and shown as unpriced', async () => {
    await using model = await scriptedModel(api, spendsForever());

    const run = await api.start('Spend', { ...unknown, budget: { usd: 5, tokens: 2000 } });

    expect(await run.finished()).toMatchObject({
      failure: { code: 'budget_exceeded', message: expect.stringContaining('2000 tokens') },
      costUsd: null,
      unpricedRuns: 1,
    });
    expect(model.requests).toHaveLength(2);
    expect(await run.texts('usage')).toContain('acme-coder: 1000 tokens in, 50 out, unpriced');
  });

  test("takes its price from the run's profile", async () => {
    const usage = tokens({ input: 2_000_000, output: 500_000 });
    await using model = await scriptedModel(api, [{ ...say('Done'), usage }]);
    const prices = { 'acme-coder': { input: 0.25, output: 2 } };
    const { id: profileId } = await api.post('/profiles', { name: 'local', ...unknown, prices });

    const run = await api.start('Anything', { agent: null, profileId, budget: { usd: 5 } });

    expect(await run.finished()).toMatchObject({ status: 'succeeded', costUsd: 1.5, unpricedRuns: 0 });
    expect(model.requests).toHaveLength(1);
  });
});
