// The built-in workflow, and the workflows that are found by their name in a project.
import { CART, FIX, TEST } from '../support/cart';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { addTrigger } from '../support/triggers';
import { workflowFile, workflowHandle } from '../support/workflow';

const SCRIPT = { agent: 'command' };

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = (args, cwd?) => stack.cli(args, { cwd, env: { RUNTREE_TOKEN: api.token } });
const start = async (project, body) =>
  workflowHandle(api, await api.post(`/projects/${project.id}/workflows/change/runs`, body));
const echo = (name) =>
  workflowFile(
    "\n  done: { kind: end, output: '${{ inputs }}' }",
    'inputs: { payload: { type: object } }',
    name,
  );

test('a finding goes back to the agent once, and is then shown to the person beside its claim', async () => {
  const repo = makeRepo(CART);
  await api.project(repo.path);
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('No test notices')
      ? [say('It needs no test.')]
      : [bash(FIX), say('Fixed. All tests pass')],
  );
  const flags = '--workflow change --project shop --model claude-sonnet-4-6 --budget 2 --detach --json';
  const run = workflowHandle(api, (await cli(['run', 'Stop the total at zero', ...flags.split(' ')])).json());
  await run.at('review');

  expect((await cli(['approvals'])).stdout).toMatch(
    /! No test notices this change.*✓ Passed: test.*claim:\n +> Fixed. All tests pass.*> It needs no test/s,
  );
  await run.decide('review', 'approve');
  expect(await run.path()).toEqual([
    ...['work:succeeded', 'proof:findings', 'work:unchanged', 'any-work:succeeded', 'proof:succeeded'],
    ...['review:approve', 'publish:succeeded'],
  ]);
  const { title, branch, message, commit, spec } = await run.read();
  expect([title, message, spec.node.used.budget]).toEqual([
    'Stop the total at zero',
    expect.stringContaining('no forge'),
    { usd: 2 },
  ]);
  expect((await cli(['receipt', run.id, '--json'])).json()).toMatchObject({
    ...{ verdict: 'verified', approvers: ['admin'], models: ['claude-sonnet-4-6'] },
    ...{ commit: repo.git('rev-parse', branch), tree: repo.git('rev-parse', `${commit}^{tree}`) },
    gates: [{ type: 'prove', commands: [{ command: 'npm test' }], proof: { noticed: false } }],
  });
  expect(model.requests).toHaveLength(3);
});

test('an upload is proven and kept as a diff, with the artifacts of its commit in the receipt', async () => {
  const checkout = makeRepo(CART).clone().write({ 'notes.txt': 'Not committed' });
  const script = `cat notes.txt > "$RUNTREE_ARTIFACTS/notes.txt"; ${FIX}; ${TEST}`;
  const flags = '--workflow change --agent command --git-workflow none --detach --json';
  const run = workflowHandle(api, (await cli(['run', script, ...flags.split(' ')], checkout.path)).json());

  await run.decide('review', 'approve');

  expect(await run.finished()).toMatchObject({ status: 'succeeded', branch: null, changes: { files: 2 } });
  expect((await cli(['receipt', run.id])).stdout).toMatch(
    /✓ The new tests fail without this change.*\$ npm test.*admin chose approve.*[0-9a-f]{64} {2}notes.txt/s,
  );
});

test('with nothing to verify the person is told so, and with no change nobody is asked', async () => {
  const project = await api.project();
  const unverified = await start(project, { inputs: { prompt: 'echo b > a.txt' }, overrides: SCRIPT });
  const unchanged = await start(project, { inputs: { prompt: 'true' }, overrides: SCRIPT });
  await unverified.at('review');

  expect((await cli(['receipt', unverified.id])).stdout).toMatch(
    /Nothing was verified. The project has no command/,
  );
  await unverified.decide('review', 'approve');
  expect(await unverified.finished()).toMatchObject({ status: 'succeeded', branch: expect.any(String) });
  expect(await unchanged.path()).toEqual(['work:unchanged', 'nothing:succeeded']);
});

test("a name means a saved workflow before the repository's, and that before the built-in one", async () => {
  const project = await api.project(makeRepo({ '.runtree/workflows/change.yaml': echo('change') }).path);
  const workflowOf = async () =>
    (await cli('run -w change --project shop -i payload={} --json'.split(' '))).json().spec.workflow;

  expect(await workflowOf()).toMatchObject({ path: '.runtree/workflows/change.yaml' });
  await api.post('/workflows', { source: echo('change'), projectId: project.id });
  expect(await workflowOf()).toMatchObject({ version: 1 });
});

test("a trigger starts a repository's own workflow, and the built-in one with its event", async () => {
  const repo = makeRepo({ '.runtree/workflows/triage.yaml': echo('triage') });
  const project = await api.project(repo.path);
  await using model = await scriptedModel(api, [say('Nothing to do')]);
  const flags = '--workflow triage --project shop --max-questions 0 --answer-within 1h --json';
  const added = await cli(['triggers', 'add', 'webhook', ...flags.split(' ')]);
  const triggers = [
    await addTrigger(api, { kind: 'webhook', workflowName: 'triage', projectIds: [project.id], name: 'own' }),
    await addTrigger(api, { kind: 'webhook', workflowName: 'change', projectIds: [project.id] }),
  ];

  const [own, builtIn] = await Promise.all(
    triggers.map(async (trigger) => {
      await trigger.call({ error: 'Disk full' });
      await trigger.handled(1);
      return api.handle((await trigger.runs())[0]).finished();
    }),
  );

  expect(added.json()).toMatchObject({
    workflowName: 'triage',
    workflowId: null,
    overrides: { limits: { questions: 0, answerSeconds: 3600 } },
  });
  expect(own.output).toEqual({ payload: { error: 'Disk full' } });
  expect(builtIn).toMatchObject({ status: 'succeeded', output: 'Nothing to do', branch: null });
  expect(model.userText()).toContain('{"payload":{"error":"Disk full"}}');
});

test('what could not work is refused before anything starts', async () => {
  const project = await api.project();
  const trigger = (more) =>
    api.post('/triggers', { kind: 'webhook', workflowName: 'change', projectIds: [project.id], ...more });

  await expect(start(project, { inputs: { prompt: ' ' } })).rejects.toThrow(
    /prompt: is required, unless an issue/,
  );
  await expect(start(project, { inputs: { prompt: 'Go' }, overrides: { agent: 'qwen' } })).rejects.toThrow(
    /no default model/,
  );
  await expect(trigger({ workflowName: 'chnage' })).rejects.toThrow(/400 .*no workflow chnage.*"change"/);
  await expect(trigger({ projectIds: [] })).rejects.toThrow(/projectIds: is required/);
  await expect(trigger({ overrides: SCRIPT })).rejects.toThrow(/every prompt as a script/);
  await expect(trigger({ kind: 'schedule', every: '52w' })).rejects.toThrow(/inputs.prompt: is required/);
  expect((await api.get('/runs')).items).toEqual([]);
});
