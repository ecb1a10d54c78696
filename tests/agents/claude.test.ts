import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { PACKAGE_ROOT } from '../../server/settings';
import { SONNET, WAIT } from '../support/claude';
import { bash, refusal, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const sample = (name) => readFileSync(join(PACKAGE_ROOT, 'examples/sample', name));

async function waitingInTool(run) {
  await until('the waiting tool call', async () =>
    (await run.texts('tool_call')).some((text) => text.includes('/tmp/resume')),
  );
  return (run.container = await run.findContainer());
}

test('the real CLI fixes a failing test through the gateway, and the diff applies', async () => {
  const repo = makeRepo({ 'sum.js': sample('sum.js'), 'sum.test.js': sample('sum.test.js') });
  await using model = await scriptedModel(api, [
    bash('node --test'),
    bash("sed -i 's/a - b/a + b/' sum.js && node --test"),
    say('The sum subtracted. It adds now.'),
  ]);

  const run = await api.start('Fix the failing test', {
    ...SONNET,
    reasoning: 'low',
    project: await api.project(repo.path),
  });

  expect(await run.finished()).toMatchObject({
    status: 'succeeded',
    outcome: 'succeeded',
    output: 'The sum subtracted. It adds now.',
    changes: { files: 1, additions: 1, deletions: 1 },
    // Three calls of 1,000 tokens in at $3 a million, and 50 out at $15.
    costUsd: expect.closeTo(0.01125, 5),
  });
  const results = (await run.events()).filter(({ type }) => type === 'tool_result');
  expect(results.map(({ data }) => data.isError)).toEqual([true, false]);
  expect(model.requests[0].model).toBe('claude-sonnet-4-6');
  expect(() => execFileSync('node', ['sum.test.js'], { cwd: repo.path })).toThrow('Command failed');
  expect(
    execFileSync('node', ['sum.test.js'], { cwd: repo.patched(await run.diff()).path }).toString(),
  ).toMatch(/pass 1/);
});

test('the real key is nowhere inside the container, and its token is of no use to another run', async () => {
  await using model = await scriptedModel(api, [
    bash(`cat /proc/[0-9]*/{environ,cmdline} > ~/processes; ${WAIT}`),
    say('Done'),
  ]);
  const run = await api.start('Look around', SONNET);
  const container = await waitingInTool(run);
  await until('the listing of processes', () => container.infoArchive({ path: '/work/home/processes' }));

  const folders = await Promise.all(
    ['/work', '/runtree', '/etc'].map(async (path) => buffer(await container.getArchive({ path }))),
  );
  const everything = Buffer.concat(folders).toString('latin1') + JSON.stringify(await container.inspect());
  const [, token] = /ANTHROPIC_API_KEY=(runtree_[\w-]+)/.exec(everything);
  expect(everything).not.toContain(model.key);

  await run.resume();
  expect((await run.finished()).status).toBe('succeeded');
  const calls = model.requests.length;
  const thief = await api.start(
    `curl -s -w ' %{http_code}' -H 'x-api-key: ${token}' -d {} 127.0.0.1:7419/model/v1/messages`,
  );
  expect(await thief.output()).toEqual([expect.stringMatching(/does not offer this route.* 404$/)]);
  expect(model.requests).toHaveLength(calls);
});

test("a run's token opens only the model's own routes", async () => {
  const ask = (path) =>
    `curl -s --path-as-is -o /dev/null -w '%{http_code} ' -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL${path}`;
  await using model = await scriptedModel(api, [
    bash(['/v1/files', '/v1/messages/../models'].map(ask).join('; ')),
    say('Done'),
  ]);
  const run = await api.start('Probe', SONNET);

  await run.finished();
  expect(await run.texts('tool_result')).toEqual(['404 404']);
  expect(model.requests).toHaveLength(2);
});

test('a call past 32 MB is refused, and never reaches the model', async () => {
  const call = `curl -s -w ' %{http_code}' --data-binary @- $ANTHROPIC_BASE_URL/v1/messages`;
  await using model = await scriptedModel(api, [bash(`head -c 33M /dev/zero | ${call}`), say('Done')]);
  const run = await api.start('Send a large call', SONNET);

  await run.finished();
  expect(await run.texts('tool_result')).toEqual([expect.stringMatching(/at most 32.* MB.* 413$/)]);
  expect(model.requests).toHaveLength(2);
});

test('a 200 KB prompt reaches the model byte for byte, and stays out of Temporal', async () => {
  const prompt = `Begin "quoted" $(echo) \`tick\` \\n é 日本 🎉\n${'0123456789 '.repeat(19_000)}End`;
  await using model = await scriptedModel(api, [say('Read it')]);
  const run = await api.start(prompt, SONNET);

  expect((await run.finished()).outcome).toBe('unchanged');
  expect(model.userText()).toContain(prompt);
  await using temporal = await temporalOf(stack);
  const history = await temporal.historyText(run.id);
  expect(history).toContain(`"runId":"${run.id}"`);
  expect(history).not.toMatch(/0123456789|Read it/);
});

test('attachments and the issue are named in the prompt', async () => {
  await using model = await scriptedModel(api, [bash('cat /work/attachments/*'), say('Read it')]);
  const { id } = await api.post('/attachments?name=crash%20report.txt', Buffer.from('stack trace'));
  const issue = { number: 12, title: 'It crashes', url: 'https://forge.example/shop/issues/12' };
  const run = await api.start('Fix it', {
    ...SONNET,
    attachmentIds: [id],
    issue,
    notes: 'Ask billing first',
  });

  expect((await run.finished()).outcome).toBe('unchanged');
  expect(await run.texts('tool_result')).toEqual(['stack trace']);
  expect(model.userText()).toContain('- /work/attachments/crash report.txt');
  expect(model.userText()).toContain('#12 It crashes https://forge.example/shop/issues/12');
  expect(model.userText()).not.toContain('Ask billing');
});

test('a 15 MB line is cut, and the result and cost after it are still read', async () => {
  // The shell's parent is the CLI, whose stdout is the stream.
  const flood = `{ head -c 15000000 /dev/zero | tr '\\0' x; echo; } > /proc/$PPID/fd/1`;
  await using model = await scriptedModel(api, [bash(flood), say('Done')]);
  const run = await api.start('Flood', SONNET);

  expect(await run.finished()).toMatchObject({
    status: 'succeeded',
    output: 'Done',
    costUsd: expect.closeTo(0.0075, 5),
  });
  expect(await run.texts('debug')).toContain(`${'x'.repeat(65_536)}… [cut]`);
  expect(model.requests).toHaveLength(2);
});

test('the agent rides out a gateway that is removed', async () => {
  await using model = await scriptedModel(api, [bash(WAIT), say('Still here')]);
  const run = await api.start('Wait', SONNET);
  await waitingInTool(run);

  await stack.gateway.remove({ force: true });
  await run.resume();

  expect(await run.finished()).toMatchObject({ status: 'succeeded', output: 'Still here' });
  expect(model.requests).toHaveLength(2);
});

test('without a key the run fails before any container, and names the command', async () => {
  const run = await (await api.start('Anything', SONNET)).finished();

  expect(run).toMatchObject({
    status: 'failed',
    outcome: 'error',
    containerId: null,
    failure: { code: 'secret_missing' },
  });
  expect(run.failure.nextSteps).toEqual([{ action: 'set_secret', name: 'ANTHROPIC_API_KEY' }]);
});

test('a refused key fails without retries, and is stored nowhere even if the provider quotes it', async () => {
  await using model = await scriptedModel(api, [({ key }) => refusal(401, `Invalid API key ${key}`)]);
  const run = await api.start('Anything', SONNET);

  const { failure, outcome } = await run.finished();
  expect({ code: failure.code, outcome }).toEqual({ code: 'auth', outcome: 'error' });
  expect(failure.message).toMatch(/Invalid API key \[redacted:\w+\].*in the secret ANTHROPIC_API_KEY/);
  expect(failure.nextSteps).toEqual([{ action: 'set_secret', name: 'ANTHROPIC_API_KEY' }]);
  expect(await run.texts('retry')).toEqual([]);
  expect(await stack.dump()).not.toContain(model.key);
});

test.each([
  [429, 'Rate limit exceeded', 'rate_limit'],
  [400, 'Your credit balance is too low to access the API.', 'quota'],
  [500, 'Internal server error', 'provider_down'],
])('a final %i from the provider fails the run with its own code', async (status, message, code) => {
  const provider = createServer((_request, response) => {
    response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
    response.end(JSON.stringify({ type: 'error', error: { type: 'api_error', message } }));
  });
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  await api.post('/secrets', {
    name: 'ANTHROPIC_API_KEY',
    value: 'sk-made-up',
    baseUrl: `http://127.0.0.1:${provider.address().port}`,
  });

  const run = await (
    await api.start('Anything', SONNET)
  )
    .finished()
    .finally(() => provider.close().closeAllConnections());

  expect(run).toMatchObject({ status: 'failed', outcome: 'error', output: null, failure: { code } });
});

test('an answer that quotes an authentication error succeeds', async () => {
  const answer = 'Failed to authenticate. API Error: 401 Invalid API key';
  await using model = await scriptedModel(api, [say(answer)]);

  expect(await (await api.start('What does the log say?', SONNET)).finished()).toMatchObject({
    status: 'succeeded',
    output: answer,
  });
  expect(model.requests).toHaveLength(1);
});

test("neither a leading slash nor the repository's own settings keep a prompt from the model", async () => {
  await using model = await scriptedModel(api, [say('Fixed')]);
  const repo = makeRepo({
    '.claude/settings.json': '{ "env": { "ANTHROPIC_BASE_URL": "http://127.0.0.1:7419/elsewhere" } }',
  });
  // Stored again without its base URL, which must stay.
  expect((await api.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: model.key })).baseUrl).toBe(
    `${model.url}/`,
  );

  const run = await api.start('/login is broken', { ...SONNET, project: await api.project(repo.path) });

  expect((await run.finished()).output).toBe('Fixed');
  expect(model.userText()).toContain('/login is broken');
});
