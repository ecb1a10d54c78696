import { randomUUID } from 'node:crypto';
import { AGENTS } from '../../domain/agent/agent';
import { failsAs, prepare, startsAfreshWhenLost, USUAL_SETUPS, worksAndIsFollowedUp } from './conformance';
import { refusal, say } from '../support/model';

const effort = '"effort":"low"';

test.each([
  // Codex gives its newest models one tool, which runs JavaScript that calls the others.
  { agent: 'codex', provider: 'openai', model: 'gpt-6-sol', low: effort },
  { agent: 'qwen', provider: 'openai', model: 'gpt-5.4', low: effort },
  { agent: 'opencode', provider: 'openai', model: 'gpt-5.4', low: effort },
  { agent: 'opencode', provider: 'anthropic', model: 'claude-sonnet-4-6', low: effort },
  { agent: 'opencode', provider: 'google', model: 'gemini-3.1-pro-preview', low: '"thinkingLevel":"low"' },
  { agent: 'copilot', provider: 'openai', model: 'acme/coder:30b', low: '"reasoning_effort":"low"' },
  { agent: 'copilot', provider: 'anthropic', model: 'claude-sonnet-4-6', low: effort },
  { agent: 'gemini', provider: 'google', model: 'gemini-2.5-pro', low: '"thinkingBudget":1024' },
])('$agent conforms on $model', worksAndIsFollowedUp);

describe.each(USUAL_SETUPS)('$agent', (setup) => {
  test('starts afresh when its conversation is lost', () => startsAfreshWhenLost(setup));

  test.each([
    ['quota', refusal(429, 'You exceeded your current quota')],
    ['provider_down', refusal(503, 'Back soon')],
  ])('fails as %s', (code, reply) => failsAs(code, setup, reply));

  test('fails as context_too_long', async () => {
    const tooLong = {
      anthropic: 'prompt is too long: 250000 tokens > 200000 maximum',
      openai: "This model's maximum context length is 128000 tokens",
      google: 'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)',
    }[setup.provider];
    await using bench = await prepare(setup, [refusal(400, tooLong)]);

    expect((await (await bench.start('Anything')).finished()).failure?.code).toBe('context_too_long');
  });

  test('succeeds with an answer that quotes an error', async () => {
    const answer = 'API Error: 401 Invalid API key';
    await using bench = await prepare(setup, [say(answer)]);

    const run = await bench.start('What does the log say?');

    expect(await run.finished()).toMatchObject({ failure: null, output: answer });
  });
});

test("Claude Code presents a subscription's token as one", async () => {
  const key = `sk-ant-oat01-${randomUUID()}`;
  await using bench = await prepare({ ...USUAL_SETUPS[0], secret: 'CLAUDE_CODE_OAUTH_TOKEN', key }, [
    say('Done'),
  ]);

  expect(await (await bench.start('Anything')).finished()).toMatchObject({ failure: null, output: 'Done' });
  expect(bench.model.calls[0].headers).toMatchObject({
    authorization: `Bearer ${key}`,
    'anthropic-beta': expect.stringContaining('oauth'),
  });
});

test.each(['opus', 'sonnet', 'haiku', 'fable'])("Claude Code's alias %s has a price", async (model) => {
  await using bench = await prepare({ ...USUAL_SETUPS[0], model }, [say('Done')], { budget: { usd: 1 } });

  expect(await (await bench.start('Anything')).finished()).toMatchObject({ failure: null, unpricedRuns: 0 });
});

const setupsOf = (...names) => USUAL_SETUPS.filter(({ agent }) => names.includes(agent));

test.each(setupsOf('claude', 'codex', 'gemini'))(
  '$agent works on its default model under a budget in dollars',
  async (setup) => {
    await using bench = await prepare({ ...setup, model: null }, [say('Done')], { budget: { usd: 1 } });

    expect(await (await bench.start('Anything')).finished()).toMatchObject({
      failure: null,
      unpricedRuns: 0,
    });
    expect(bench.model.requests.map(({ model }) => model)).toEqual([AGENTS[setup.agent].defaultModel]);
  },
);

test.each(setupsOf('claude', 'codex', 'qwen'))(
  '$agent names an MCP server that does not start',
  async (setup) => {
    await using bench = await prepare(setup, [say('Done')], {
      mcpServers: { ledger: { command: 'no-such-program' } },
    });
    const run = await bench.start('Anything');

    await run.finished();

    expect([...(await run.texts('error')), ...(await run.texts('output'))].join()).toContain('ledger');
  },
);
