import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const nightly = {
  name: 'nightly',
  agent: 'codex',
  model: 'gpt-5.5',
  reasoning: 'high',
  limits: { timeoutSeconds: 600, memoryMb: 512 },
  budget: { usd: 5, tokens: 1000 },
  instructions: 'Be brief',
};

const faultsOf = async (method, path, body) => {
  const { status, body: problem } = await api.send(method, path, body);
  return {
    status,
    ...Object.fromEntries((problem.errors ?? []).map(({ field, message }) => [field, message])),
  };
};

test("a task's settings outrank its profile's, and a run keeps what it began with", async () => {
  const { id: profileId } = await api.post('/profiles', nightly);
  const own = { reasoning: 'low', limits: { memoryMb: 1024 }, budget: { usd: 1 } };
  const run = await api.start('Anything', { agent: null, profileId, ...own });
  await run.finished();

  await api.patch(`/profiles/${profileId}`, { model: 'gpt-5.4', instructions: null });

  const frozen = {
    agent: 'codex',
    model: 'gpt-5.5',
    reasoning: 'low',
    limits: { timeoutSeconds: 600, memoryMb: 1024 },
    budget: { usd: 1, tokens: 1000 },
    profile: { name: 'nightly', instructions: 'Be brief' },
  };
  expect((await run.read()).spec).toMatchObject(frozen);
  const replay = await api.startAt(`/runs/${run.id}/replay`, {});
  expect((await replay.finished()).spec).toMatchObject(frozen);
  const capped = await api.startAt(`/runs/${run.id}/replay`, { overrides: { budget: { tokens: 5 } } });
  expect((await capped.finished()).spec.budget).toEqual({ usd: 1, tokens: 5 });
  expect((await api.post(`/tasks/${run.taskId}/restart`, {})).spec).toMatchObject({
    model: 'gpt-5.4',
    profile: { instructions: null },
  });
});

test.each([
  [{ agent: 'gemini', reasoning: 'max' }, 'reasoning', 'gemini has no level max; it has: low, medium, high'],
  [{ agent: 'qwen' }, 'model', 'qwen has no default model'],
  [{ agent: 'claude', provider: 'openai' }, 'provider', 'claude cannot use a key for openai'],
  [{ agent: 'claude', model: 'claude-haiku-4-5', reasoning: 'low' }, 'reasoning', 'has no reasoning levels'],
  [{ agent: 'copilot', provider: 'github', budget: { usd: 1 } }, 'budget', 'no budget can stop them'],
  [{ agent: 'command', instructions: 'Be brief' }, 'instructions', 'uses no model'],
  [{ agent: 'claude', mcpServers: { docs: 'npx docs' } }, 'mcpServers.docs', '{ command, args?, env? }'],
  [
    { agent: 'claude', mcpServers: { db: { command: 'db', env: { PORT: 80 } } } },
    'mcpServers.db.env.PORT',
    'needs quotes',
  ],
  [
    { agent: 'claude', mcpServers: { my_db: { command: 'db' } } },
    'mcpServers.my_db',
    'letters, digits and dashes',
  ],
  [{ agent: 'claude', onLimit: { action: 'wait', attempts: 51 } }, 'onLimit.attempts', '50'],
])('a profile with %j is refused', async (settings, field, message) => {
  expect(await faultsOf('POST', '/profiles', { name: 'odd', ...settings })).toEqual({
    status: 400,
    [field]: expect.stringContaining(message),
  });
  expect((await api.get('/profiles')).items).toEqual([]);
});

test('a task or a node is refused a setting that its agent cannot honour', async () => {
  const { id: profileId } = await api.post('/profiles', { name: 'fast', agent: 'gemini' });
  const task = { projectId: (await api.project()).id, title: 'A task', prompt: 'Anything', profileId };
  const source = 'name: w\nnodes:\n  a: { kind: agent, profile: fast, reasoning: max, prompt: Go }\n';

  expect(await faultsOf('POST', '/tasks', { ...task, reasoning: 'max' })).toMatchObject({
    reasoning: expect.stringContaining('gemini has no level max'),
  });
  expect((await api.send('POST', '/workflows', { source })).body.errors).toMatchObject([
    { line: 3, message: expect.stringContaining('gemini has no level max') },
  ]);
  expect(
    (await api.send('POST', '/workflows', { source: source.replace('fast', 'fsat') })).body.errors,
  ).toMatchObject([{ line: 3, message: expect.stringContaining('fast') }]);
});

test('a profile stays while a task or another profile needs it', async () => {
  const spare = await api.post('/profiles', { name: 'spare', agent: 'claude' });
  const usual = await api.post('/profiles', {
    ...nightly,
    onLimit: { action: 'fallback', profileId: spare.id },
  });
  const task = await api.task('Anything', { agent: null, profileId: usual.id });
  const remove = ({ id }) => api.send('DELETE', `/profiles/${id}`);

  expect((await remove(spare)).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining('nightly'),
  });
  expect((await remove(usual)).body).toMatchObject({ status: 409, detail: expect.stringContaining(task.id) });
  expect((await api.send('POST', '/profiles', nightly)).status).toBe(409);

  await api.patch(`/tasks/${task.id}`, { agent: 'claude', profileId: null });
  expect([(await remove(usual)).status, (await remove(spare)).status]).toEqual([204, 204]);
});

test("another workspace's profile cannot be read or used", async () => {
  const other = await stack.newWorkspace();
  const { id: profileId } = await other.post('/profiles', nightly);
  const task = { projectId: (await api.project()).id, title: 'A task', prompt: 'Anything', profileId };
  const onLimit = { action: 'fallback', profileId };

  expect((await api.send('GET', `/profiles/${profileId}`)).status).toBe(404);
  expect((await api.send('DELETE', `/profiles/${profileId}`)).status).toBe(404);
  expect(await faultsOf('POST', '/tasks', task)).toMatchObject({ profileId: expect.any(String) });
  expect(await faultsOf('POST', '/profiles', { ...nightly, onLimit })).toMatchObject({
    'onLimit.profileId': expect.any(String),
  });
});
