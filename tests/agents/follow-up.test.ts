import { PAUSE } from '../support/api';
import { bash, say, scriptedModel, tokens } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { SONNET } from '../support/claude';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const followUp = (run, prompt) => api.startAt(`/runs/${run.id}/follow-up`, { prompt });
const answersIn = ({ messages }) =>
  messages
    .filter(({ role, tool_calls }) => role === 'assistant' && !tool_calls)
    .map(({ content }) => content);

test('continues the commit and the conversation once the container is gone, and counts only its own tokens', async () => {
  const counting = (reply, input) => ({ ...reply, usage: tokens({ input, output: 0 }) });
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('Add two')
      ? [(request) => counting(bash('echo two >> a.txt')(request), 400), counting(say('Added two'), 400)]
      : [(request) => counting(bash('echo one >> a.txt')(request), 500), counting(say('Added one'), 500)],
  );
  const repo = makeRepo();
  const first = await api.start('Add one', { ...SONNET, project: await api.project(repo.path) });
  const before = await first.finished();
  await until(
    'its sandbox to be removed',
    async () => !(await stack.resources(`runtree.run=${first.id}`)).length,
  );
  repo.commit({ 'later.txt': 'the branch has moved on\n' });

  const second = await followUp(first, 'Add two');

  expect(await second.finished()).toMatchObject({
    output: 'Added two',
    taskId: before.taskId,
    attempt: 2,
    followUpOfRunId: first.id,
    baseCommit: before.commit,
    changes: { files: 1, additions: 1 },
    usage: { inputTokens: 800 },
  });
  expect((await first.read()).usage.inputTokens).toBe(1000);
  expect(answersIn(model.requests.at(-1))).toEqual(['Added one']);
  const all = await api.get(`/runs/${second.id}/diff?since=origin`);
  expect(repo.patched(all).read('a.txt')).toBe('a\none\ntwo\n');
  expect((await api.get(`/tasks/${before.taskId}`)).prompt).toBe('Add one');
});

test('is refused while the run, or another follow-up of it, is active', async () => {
  const first = await (await api.start(`echo one > b.txt; ${PAUSE}`)).paused();
  const refusalOf = async (body) => (await api.send('POST', `/runs/${first.id}/follow-up`, body)).body;
  expect(await refusalOf({ prompt: 'true' })).toMatchObject({
    status: 409,
    detail: expect.stringContaining('still running'),
  });
  await first.resume();
  await first.finished();

  const second = await (await followUp(first, `cat b.txt; ${PAUSE}`)).paused();

  expect(await refusalOf({ prompt: 'true' })).toMatchObject({
    status: 409,
    detail: expect.stringContaining(second.id),
  });
  expect(await refusalOf({ prompt: ' ' })).toMatchObject({ status: 400, errors: [{ field: 'prompt' }] });
  await second.resume();
  expect(await second.output()).toEqual(['one', 'paused']);
});

test.each([
  ['continues its conversation', false, ['Tried']],
  ['begins anew where the node is fresh', true, []],
])("a workflow's loop %s", async (_, fresh, remembered) => {
  await using model = await scriptedModel(api, [bash('echo try >> tries.txt'), say('Tried')]);
  const run = await startWorkflow(
    api,
    `
    fix: { kind: agent, prompt: Fix it, fresh: ${fresh}, maxVisits: 2, next: test }
    test: { kind: gate, run: 'echo "Not yet"; [ $(wc -l < tries.txt) = 2 ]', next: { failed: fix } }`,
  );

  expect(await run.path()).toEqual(['fix:succeeded', 'test:failed', 'fix:succeeded', 'test:succeeded']);
  expect(answersIn(model.requests.at(-1))).toEqual(remembered);
  expect(model.userText(-1)).toContain('Not yet');
});
