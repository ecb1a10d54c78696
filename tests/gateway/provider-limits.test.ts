import { once } from 'node:events';
import { createServer } from 'node:http';
import { failingFirst, OVERLOADED, RESPONSE_CREATED, stream } from '../support/failing-replies';
import { bash, refusal, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';
import { SONNET } from '../support/claude';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const BUSY = refusal(429, 'Slow down');
const NO_CREDIT = refusal(400, 'Your credit balance is too low to access the API.');

const profile = (name, settings) =>
  api.post('/profiles', { name, ...SONNET, limits: { retrySeconds: 0 }, ...settings });
const start = ({ id: profileId }, project?) => api.start('Do it', { agent: null, profileId, project });
const nextAfter = async (run) => api.handle({ id: (await run.finished()).continuedInRunId });

const append = (line) => bash(`echo ${line} >> work.txt`);

/** A provider that refuses every call, and says when to come back. */
async function closedFor(seconds) {
  const server = createServer((request, response) => {
    request.resume();
    response.writeHead(429, { 'retry-after': seconds }).end('{ "error": { "message": "Slow down" } }');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  await api.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: 'sk-made-up', baseUrl });
  return { [Symbol.dispose]: () => server.close().closeAllConnections() };
}

test('the gateway rides out a short outage, and the run says so', async () => {
  const replies = [refusal(529, 'Overloaded')];
  await using model = await scriptedModel(api, [() => replies.shift() ?? say('Done')]);

  const run = await api.start('Do it', SONNET);

  expect(await run.finished()).toMatchObject({ output: 'Done', usage: { calls: 1 } });
  expect(await run.texts('retry')).toEqual([expect.stringContaining('529: Overloaded')]);
  expect(model.requests).toHaveLength(2);
});

test('Codex rides out overloads inside a reply, before its output and in the middle of it', async () => {
  await using model = await scriptedModel(api, [say('Done')], { secret: 'OPENAI_API_KEY' });
  const thinking = {
    type: 'response.output_item.added',
    item: { type: 'reasoning', id: 'rs_1', summary: [] },
  };
  let begun;
  using provider = await failingFirst(
    [
      stream(RESPONSE_CREATED, OVERLOADED),
      (response) => (begun = response).write(stream(RESPONSE_CREATED, thinking)),
    ],
    model.url,
  );
  await api.post('/secrets', { name: 'OPENAI_API_KEY', value: model.key, baseUrl: provider.url });

  const run = await api.start('Do it', { agent: 'codex', model: 'gpt-5.5' });
  await until('a second try', async () => begun || (await run.read()).finishedAt);
  begun?.end(stream(OVERLOADED));

  expect(await run.finished()).toMatchObject({ status: 'succeeded', output: 'Done' });
  expect((await run.texts('retry')).filter((text) => text.includes('currently overloaded'))).toHaveLength(2);
});

test("after a wait, a workflow's agent continues its conversation and work, and the workflow goes on", async () => {
  const refusals = [() => NO_CREDIT];
  await using model = await scriptedModel(api, [
    append('before'),
    (request) => (refusals.shift() ?? append('after'))(request),
    say('Done'),
  ]);
  await profile('patient', { onLimit: { action: 'wait', seconds: 1 } });

  const run = await startWorkflow(
    api,
    ` { fix: { kind: agent, profile: patient, prompt: Do it, next: show }, show: ${sh('cat work.txt')} }`,
  );

  expect(await run.path()).toEqual(['fix:error', 'fix:succeeded', 'show:unchanged']);
  expect(await run.outputOf('show')).toEqual(['before', 'after']);
  expect(model.requests.at(-1).messages.filter(({ role }) => role === 'tool')).toHaveLength(2);
  const [limited, next] = await Promise.all((await run.runsOf('fix')).map((each) => api.handle(each).read()));
  expect(limited).toMatchObject({ failure: { code: 'quota' }, continuedInRunId: next.id });
  expect(next).toMatchObject({ visit: 1, attempt: 2 });
  const began = (await api.handle(next).events()).find(({ text }) => text === 'Running');
  expect(began.at >= next.input.recovery.notBefore).toBe(true);

  const replay = await run.replay({ fromRunId: (await run.node('show')).id });
  expect(await replay.path()).toEqual(['fix:error', 'fix:succeeded', 'show:unchanged']);
  const again = await replay.replay({ fromRunId: (await replay.node('fix')).id });
  expect(await again.path()).toEqual(['fix:succeeded', 'show:unchanged']);
});

test('the wait is a timer for as long as the provider says, holds no container, and can be cancelled', async () => {
  using provider = await closedFor(3600);
  const first = await start(await profile('patient', { onLimit: { action: 'wait' } }));

  const next = await nextAfter(first);

  const { status, input, createdAt, taskId } = await next.read();
  expect(status).toBe('waiting');
  expect((await api.get(`/tasks/${taskId}`)).status).toBe('waiting');
  expect((Date.parse(input.recovery.notBefore) - Date.parse(createdAt)) / 60_000).toBeCloseTo(60, -1);
  await using temporal = await temporalOf(stack);
  await until('its timer', async () =>
    (await temporal.historyText(next.id).catch(() => '')).includes('timerStartedEventAttributes'),
  );
  await until(
    'no sandbox to be left',
    async () => !(await stack.resources(`runtree.run=${first.id}`)).length,
  );
  expect(await stack.resources(`runtree.run=${next.id}`)).toEqual([]);

  expect((await first.cancel()).id).toBe(next.id);
  expect(await next.finished()).toMatchObject({ status: 'cancelled', containerId: null });
});

test('a fallback to another agent and key takes over the work, and falls back no further than the first', async () => {
  await using claude = await scriptedModel(api, [append('before'), BUSY]);
  await using codex = await scriptedModel(api, [append('after'), BUSY], { secret: 'SPARE' });
  const spare = await profile('spare', { agent: 'codex', model: 'gpt-5.5', credential: 'SPARE' });
  const usual = await profile('usual', { onLimit: { action: 'fallback', profileId: spare.id } });
  await api.patch(`/profiles/${spare.id}`, { onLimit: { action: 'fallback', profileId: usual.id } });
  const repo = makeRepo();

  const next = await nextAfter(await start(usual, await api.project(repo.path)));

  expect(await next.finished()).toMatchObject({
    spec: { agent: 'codex', profile: { name: 'spare' } },
    failure: { code: 'rate_limit', message: expect.stringContaining('has been tried') },
    continuedInRunId: null,
  });
  expect(repo.patched(await next.diff()).read('work.txt')).toBe('before\nafter\n');
  expect(claude.requests).toHaveLength(2);
  expect(codex.userText()).toMatch(/Do it[^]*was interrupted/);
});

test('an attempt that cannot start still has the work that it took over', async () => {
  await using model = await scriptedModel(api, [append('before'), NO_CREDIT]);
  const keyless = await profile('keyless', { credential: 'ABSENT' });
  const usual = await profile('usual', { onLimit: { action: 'fallback', profileId: keyless.id } });

  const next = await nextAfter(await start(usual));

  expect((await next.finished()).failure.code).toBe('secret_missing');
  expect((await next.diff()).toString()).toContain('+before');
  expect(model.requests).toHaveLength(2);
});

test('no attempt follows one whose work could not be kept', async () => {
  await using model = await scriptedModel(api, [bash('head -c 3000000 /dev/urandom > large'), NO_CREDIT]);

  const run = await start(await profile('patient', { limits: { bundleMb: 1 }, onLimit: { action: 'wait' } }));

  expect(await run.finished()).toMatchObject({ failure: { code: 'work_too_large' }, continuedInRunId: null });
  expect(model.requests).toHaveLength(2);
});
