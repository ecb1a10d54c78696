// The real CLIs, in sandboxes, against the fake clouds.
import { STARTING_AFRESH } from '../../images/frames';
import { WAIT } from '../support/claude';
import { bash, delegate, say, scriptedModel, TOKENS, tokens, write } from '../support/model';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { tell } from '../agents/talking';
import { newOrganisation } from '../shared/organisation';
import { CACHE, eventStream, fakeAzure, fakeBedrock, fakeVertex } from './fakes';
import { awsKey } from './keys';

let stack, api;
beforeAll(async () => (stack = await new Stack().up()));
beforeEach(async () => (api = await stack.newWorkspace()));
afterAll(() => stack.destroy());

/** Gives one step to each call, and then repeats the last. */
function inTurn(...steps) {
  let calls = 0;
  return [
    (request) => {
      const step = steps[Math.min(calls++, steps.length - 1)];
      return typeof step === 'function' ? step(request) : step;
    },
  ];
}

const delegateToHaiku = (request) => {
  const reply = delegate('Look around')(request);
  const [call] = reply.toolCalls;
  const input = { ...JSON.parse(call.arguments), model: 'haiku' };
  return { ...reply, toolCalls: [{ ...call, arguments: JSON.stringify(input) }] };
};

const SETUPS = {
  bedrock: {
    agent: 'claude',
    start: fakeBedrock,
    enabled: ['eu.anthropic.claude-opus-5-5', 'eu.anthropic.claude-haiku-4-5-20251001-v1:0'],
  },
  vertex: { agent: 'claude', start: fakeVertex, enabled: ['claude-opus-5-5', 'claude-haiku-4-5@20251001'] },
  azure: { agent: 'codex', start: fakeAzure, enabled: ['prod'], models: { 'gpt-6-astra': 'prod' } },
};

const modelsOf = async (run) =>
  (await run.events())
    .filter(({ type, data }) => type === 'usage' && data.cloud)
    .map(({ data }) => data.model);

test.each(Object.keys(SETUPS))('an agent works, asks and reads a message through %s', async (name) => {
  const { agent, start, ...account } = SETUPS[name];
  const [main, small] = account.enabled;
  const steps = [
    write('b.txt', 'written'),
    ...(small ? [delegateToHaiku, say('Nothing here')] : []),
    bash('runtree ask "Which colour?"'),
    async (request) => (await tell(run, 'Mind the tests'), bash('env; cat /work/job/job.json')(request)),
    say('All done'),
  ];
  await using cloud = await start(inTurn(...steps), account);
  await api.post('/secrets', cloud.secret);
  // The cloud comes first.
  await api.post('/secrets', {
    name: small ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY',
    value: 'unused-key',
    baseUrl: cloud.model.url,
  });

  const run = await api.start('Do it', { agent, reasoning: 'low', budget: { usd: 5 } });
  const { question } = await until(
    'a question',
    async () => {
      const now = await run.read();
      return (now.question ?? now.finishedAt) && now;
    },
    60,
  );
  expect(cloud.refused).toEqual([]);
  await api.post(`/runs/${run.id}/messages`, { text: 'Teal, please', questionId: question.id });

  const cached = small ? CACHE.cache_read_input_tokens : 0;
  expect(await run.finished()).toMatchObject({
    failure: null,
    output: 'All done',
    changes: { files: 1 },
    usage: {
      calls: steps.length,
      cachedTokens: steps.length * cached,
      outputTokens: steps.length * TOKENS.output,
    },
    unpricedRuns: 0,
  });
  expect(cloud.refused).toEqual([]);
  expect(await modelsOf(run)).toEqual(small ? [main, main, small, main, main, main] : Array(4).fill(main));
  const { body } = cloud.calls.at(-1);
  expect(
    ['Teal, please', 'Mind the tests', '"effort":"low"', 'HOME='].filter((text) => !body.includes(text)),
  ).toEqual([]);
  const { key } = cloud.account;
  expect(body).not.toContain(key.secret ?? key.fields?.private_key_id ?? key);
  expect((await run.texts('notice')).filter((text) => /refused|took .* out/.test(text))).toEqual([]);
});

test("Google's tokens are renewed while no worker runs", async () => {
  await using cloud = await fakeVertex([bash(WAIT), bash('touch after.txt'), say('Done')], SETUPS.vertex);
  await api.post('/secrets', cloud.secret);
  const run = await api.start('Do it', { agent: 'claude' });
  await until('its first call', async () => (await run.read()).usage.calls > 0);
  run.container = await run.findContainer();

  const worker = stack.pid('worker');
  process.kill(worker, 'SIGSTOP');
  try {
    cloud.account.tokens.length = 0;
    await run.resume();
    await run.container.wait();
  } finally {
    process.kill(worker, 'SIGCONT');
  }

  expect(cloud.account.tokens).toHaveLength(1);
  expect(await run.finished()).toMatchObject({ failure: null, output: 'Done', changes: { files: 1 } });
});

test('a key that expires during a run fails it with the cause, and the work goes on with a new key', async () => {
  const expire = (request) => ((cloud.account.hasExpired = true), write('b.txt', 'kept')(request));
  const key = awsKey({ temporary: true });
  await using cloud = await fakeBedrock(inTurn(expire, bash('cat b.txt'), say('Done')), {
    ...SETUPS.bedrock,
    key,
  });
  const store = (file, ...flags) =>
    stack.cli(['secret', 'set', 'AMAZON_BEDROCK', ...flags], {
      input: file,
      env: { RUNTREE_TOKEN: api.token },
    });
  expect(await store(key.file, '--region', 'eu-west-1', '--base-url', cloud.url)).toMatchObject({
    stdout: expect.stringContaining('Amazon Bedrock in eu-west-1'),
  });

  const run = await api.start('Do it', { agent: 'claude' });

  expect(await run.finished()).toMatchObject({
    failure: {
      code: 'auth',
      message: expect.stringContaining('security token included in the request is expired'),
      nextSteps: [{ action: 'set_secret', name: 'AMAZON_BEDROCK' }],
    },
    changes: { files: 1 },
  });

  Object.assign(cloud.account, { hasExpired: false, key: awsKey() });
  await store(cloud.account.key.file);
  const followUp = await api.startAt(`/runs/${run.id}/follow-up`, { prompt: 'Go on' });

  expect(await followUp.finished()).toMatchObject({ failure: null, output: 'Done' });
  expect(await followUp.texts('tool_result')).toEqual(['kept']);
});

test('Claude Code gets over an outage in the middle of a reply from Bedrock', async () => {
  await using cloud = await fakeBedrock([say('Done')], SETUPS.bedrock);
  await api.post('/secrets', cloud.secret);
  cloud.next.push(
    eventStream(
      { type: 'message_start', message: { role: 'assistant', content: [], usage: { input_tokens: 9 } } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { exception: 'serviceUnavailableException', message: 'Bedrock is unable to process your request.' },
    ),
  );

  const run = await api.start('Do it', { agent: 'claude' });

  expect(await run.finished()).toMatchObject({ failure: null, output: 'Done', usage: { calls: 2 } });
});

test('Codex has Azure shorten a long conversation, and that call is metered', async () => {
  const long = (request) => ({ ...bash('true')(request), usage: tokens({ input: 1_000_000, output: 1 }) });
  await using cloud = await fakeAzure(inTurn(long, say('Done')), SETUPS.azure);
  await api.post('/secrets', cloud.secret);

  const run = await api.start('Do it', { agent: 'codex' });

  expect(await run.finished()).toMatchObject({
    failure: null,
    output: 'Done',
    usage: { calls: 3, inputTokens: 1_000_000 + 2 * TOKENS.input },
  });
  const calls = cloud.calls.map(({ body }) => JSON.parse(body));
  expect(calls[2].input.map(({ type }) => type)).toContain('compaction');
  // Otherwise Azure would keep a copy of the code.
  expect(calls.map(({ store }) => store)).toEqual([false, false, false]);
});

test("a conversation with the maker is not taken to a cloud, which could not read the model's reasoning", async () => {
  await using maker = await scriptedModel(api, [say('At the maker')], { secret: 'OPENAI_API_KEY' });
  await using cloud = await fakeAzure([say('In the cloud')], SETUPS.azure);
  const followUp = async (run) => {
    await run.finished();
    return api.startAt(`/runs/${run.id}/follow-up`, { prompt: 'Go on' });
  };
  const first = await api.start('Do it', { agent: 'codex' });
  await first.finished();
  await api.post('/secrets', cloud.secret);

  const second = await followUp(first);
  const third = await followUp(second);

  expect(await third.finished()).toMatchObject({ failure: null, output: 'In the cloud' });
  expect(await second.texts('notice')).toContain(STARTING_AFRESH);
  expect(await third.texts('notice')).not.toContain(STARTING_AFRESH);
  expect([maker.calls.length, cloud.calls.length]).toEqual([1, 2]);
});

test("an organisation's credential serves its workspaces, and only an ARN that it lists is called", async () => {
  const arn = 'arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc123';
  await using cloud = await fakeBedrock([say('Done')], { enabled: [arn] });
  const { second, cli } = await newOrganisation(stack);
  const flags = ['--region', 'eu-west-1', '--base-url', cloud.url, '--model', `claude-sonnet-4-6=${arn}`];
  await cli(['org', 'secret', 'set', 'AMAZON_BEDROCK', ...flags], cloud.account.key.file);

  const listed = await second.start('Do it', { agent: 'claude', model: arn, budget: { usd: 1 } });
  const other = await second.start('Do it', { agent: 'claude', model: `${arn}4` });

  expect(await listed.finished()).toMatchObject({ failure: null, output: 'Done', unpricedRuns: 0 });
  expect((await other.finished()).failure).toMatchObject({ code: 'model_unavailable' });
  expect(cloud.calls).toHaveLength(1);
});

test('a missing deployment, and a credential for another agent, fail a run with their causes', async () => {
  await using cloud = await fakeAzure([say('Done')], SETUPS.azure);
  await api.post('/secrets', cloud.secret);
  const profile = await api.post('/profiles', { name: 'wrong', agent: 'claude', credential: 'AZURE_OPENAI' });

  const missing = await api.start('Do it', { agent: 'codex', model: 'gpt-5.5' });
  const wrong = await api.start('Do it', { agent: 'claude', profileId: profile.id });

  expect((await missing.finished()).failure).toMatchObject({
    code: 'model_unavailable',
    message: expect.stringMatching(/asked for gpt-5.5, answered 404: .* Enable or deploy the model/),
  });
  expect((await wrong.finished()).failure.message).toContain('Azure OpenAI, which only codex can use');
});

test('a cloud credential enters no sandbox, and each of its parts is redacted', async () => {
  const { id, secret, token, file } = awsKey({ temporary: true });
  const stored = await api.post('/secrets', {
    name: 'AWS',
    value: file,
    cloud: { provider: 'bedrock', region: 'us-east-1' },
  });
  expect(stored).toMatchObject({ purpose: 'model', allowInSandbox: false });
  expect((await api.send('PATCH', '/secrets/AWS', { allowInSandbox: true })).status).toBe(400);
  const profile = await api.post('/profiles', {
    name: 'wants',
    agent: 'command',
    env: { KEY: { secret: 'AWS' } },
  });
  await expect(api.start('true', { profileId: profile.id })).rejects.toThrow('never enters a sandbox');

  const run = await api.start(`printf '%s\\n' ${id} ${secret} ${token} | tee leaked.txt`);

  expect(await run.output()).toEqual(Array(3).fill('[redacted:AWS]'));
  expect((await run.diff()).toString().match(/^\+\[redacted:AWS\]$/gm)).toHaveLength(3);
});
