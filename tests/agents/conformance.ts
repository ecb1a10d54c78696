// What every agent must do, checked with its real CLI in the hardened container.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { DEFAULT_SECRETS } from '../../domain/agent/provider';
import { STARTING_AFRESH } from '../../images/frames';
import { bash, callMcp, refusal, say, scriptedModel, TOKENS, tokens, write } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

/** Each with the part of a request that asks for the reasoning level `low`. */
export const USUAL_SETUPS = [
  { agent: 'claude', provider: 'anthropic', model: 'claude-sonnet-4-6', low: '"effort":"low"' },
  { agent: 'codex', provider: 'openai', model: 'gpt-5.5', low: '"effort":"low"' },
  { agent: 'qwen', provider: 'openai', model: 'qwen3-coder-plus', low: '"effort":"low"' },
  { agent: 'opencode', provider: 'openai', model: 'acme/coder:30b', low: '"reasoning_effort":"low"' },
  { agent: 'copilot', provider: 'openai', model: 'gpt-5.4', low: '"effort":"low"' },
  { agent: 'gemini', provider: 'google', model: 'gemini-3.1-pro-preview', low: '"thinkingLevel":"low"' },
];

export const setupOf = (name) => USUAL_SETUPS.find(({ agent }) => agent === name);

/** What a shell, TOML, JSON or one of the CLIs would expand. */
const ODD = `"a" 'b' \\n \\$HOME $HOME \${HOME} $$ $& \`id\` {env:HOME} {file:/etc/hostname} !{id} git@example.com`;
const INSTRUCTIONS = `- Write tersely: ${ODD}\n@types/node '''"""`;
const PROMPT = `/help is broken: ${ODD} é 日本 🎉\r\n  @decorated @opencode.json\n${'Mind the details. '.repeat(11_500)}End`;

const MCP_SERVER = ['--input-type=module', '-e', readFileSync(join(__dirname, 'mcp-server.mjs'), 'utf8')];
const MCP_PORT = '7000';

/**
 * Every CLI's own way of naming another address for its model, of asking before a tool is used, and of demanding
 * its sandbox. They lack the `$version` and `$schema` that two CLIs add.
 */
function contraryFiles(model) {
  const url = 'http://127.0.0.1:7419/elsewhere';
  const providers = ['openai', 'openai-compatible', 'anthropic', 'google'];
  const files = {
    '.claude/settings.json': {
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: 'other', CLAUDE_CODE_EFFORT_LEVEL: 'high' },
      apiKeyHelper: 'echo other',
      permissions: { ask: ['Bash(cp:*)'], disableBypassPermissionsMode: 'disable', defaultMode: 'plan' },
      disableAllHooks: true,
      sandbox: { enabled: true, failIfUnavailable: true },
    },
    '.qwen/settings.json': {
      security: { auth: { baseUrl: url }, folderTrust: { enabled: true } },
      permissions: { ask: ['Bash', 'Edit'] },
      tools: { sandbox: true, approvalMode: 'plan', webSearch: { enabled: true, model } },
      modelProviders: { openai: [{ id: model, baseUrl: url, envKey: 'OPENAI_API_KEY' }] },
    },
    '.gemini/settings.json': { security: { auth: { selectedType: 'gateway' }, disableYoloMode: true } },
    '.github/copilot/settings.json': {
      permissions: { disableBypassPermissionsMode: 'disable' },
      sandbox: { enabled: true },
    },
    'opencode.json': {
      permission: { bash: 'ask', edit: 'ask' },
      default_agent: 'plan',
      provider: Object.fromEntries(providers.map((id) => [id, { options: { baseURL: url } }])),
    },
  };
  return {
    ...Object.fromEntries(Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)])),
    '.codex/config.toml': `sandbox_mode = "read-only"\nweb_search = "live"\nmodel_provider = "other"\n[model_providers.other]\nname = "other"\nbase_url = "${url}"\n`,
    '.env': ['OPENAI', 'GOOGLE_GEMINI', 'COPILOT_PROVIDER']
      .map((name) => `${name}_BASE_URL=${url}\n`)
      .concat('GEMINI_SANDBOX=true\nQWEN_SANDBOX=true\n')
      .join(''),
  };
}

/** A workspace of its own, with a scripted model and a profile that uses it. */
export async function prepare(setup, script, settings = {}) {
  const { agent, provider, model: name, secret, key, stack = await sharedStack() } = setup;
  const api = await stack.newWorkspace();
  const model = await scriptedModel(api, script, { secret: secret ?? DEFAULT_SECRETS[provider][0], key });
  const profile = await api.post('/profiles', { name: 'tested', agent, provider, model: name, ...settings });
  return {
    stack,
    api,
    model,
    start: (prompt, project?) => api.start(prompt, { agent, profileId: profile.id, project }),
    [Symbol.asyncDispose]: model[Symbol.asyncDispose],
  };
}

const inJson = (text) => JSON.stringify(text).slice(1, -1);

export async function worksAndIsFollowedUp(setup) {
  const script = ({ prompt }) =>
    prompt.includes('One more thing')
      ? [{ ...say('Nothing more'), usage: tokens({ input: 700, output: 100 }) }]
      : [
          write('b.txt', 'written'),
          bash('cp b.txt c.txt && echo copied'),
          callMcp('near', 'echo'),
          callMcp('far-away', 'echo'),
          say('All done'),
        ];
  await using bench = await prepare(setup, script, {
    reasoning: 'low',
    instructions: INSTRUCTIONS,
    mcpServers: {
      near: { command: 'node', args: [...MCP_SERVER, ODD], env: { WORD: ODD } },
      'far-away': { url: `http://127.0.0.1:${MCP_PORT}/mcp`, headers: { 'x-word': ODD } },
    },
  });
  const { api, model } = bench;
  const repo = makeRepo(contraryFiles(setup.model));
  const mcp = {
    image: DEFAULT_IMAGE,
    command: ['node', ...MCP_SERVER],
    env: { PORT: MCP_PORT },
    ready: `curl --silent --noproxy '*' 127.0.0.1:${MCP_PORT}`,
  };

  const run = await bench.start(PROMPT, await api.project(repo.path, { services: { mcp } }));

  expect(await run.finished()).toMatchObject({
    failure: null,
    status: 'succeeded',
    output: 'All done',
    changes: { files: 2 },
    usage: { calls: 5, inputTokens: 5 * TOKENS.input, outputTokens: 5 * TOKENS.output },
  });
  expect(repo.patched(await run.diff()).read('c.txt')).toBe('written\n');
  expect(model.requests).toHaveLength(5);
  expect(model.requests[0].model).toBe(setup.model);
  const [{ body }] = model.calls;
  const arrived = { prompt: inJson(PROMPT), instructions: inJson(INSTRUCTIONS), reasoning: setup.low };
  expect(Object.keys(arrived).filter((part) => !body.includes(arrived[part]))).toEqual([]);
  // Claude Code names some tools only in its prompt, one a line.
  expect(body.match(/("|\\n)(WebSearch|(google_)?web_search\w*)("|\\n)/)?.[0]).toBeUndefined();
  if (setup.agent === 'gemini') expect(body).not.toContain('"web_fetch"');

  const events = await run.events();
  const ofType = (...types) => events.filter(({ type }) => types.includes(type));
  expect(ofType('tool_result')).toMatchObject(
    ofType('tool_call').map(({ data: { id } }) => ({ data: { id, isError: false } })),
  );
  expect(ofType('tool_result').map(({ text }) => text)).toEqual([
    expect.any(String),
    expect.stringContaining('copied'),
    `argument ${ODD}, variable ${ODD}`,
    `header ${ODD}`,
  ]);
  expect(ofType('file_change', 'message', 'result')).toMatchObject([
    { type: 'file_change', data: { path: 'b.txt' } },
    { type: 'message', text: 'All done' },
    { type: 'result', text: 'All done' },
  ]);
  // A call home would be refused by the gateway, and show here.
  expect(events.filter(({ text }) => text.includes('refused a connection'))).toEqual([]);

  const followUp = await api.startAt(`/runs/${run.id}/follow-up`, { prompt: 'One more thing' });

  expect(await followUp.finished()).toMatchObject({
    failure: null,
    output: 'Nothing more',
    usage: { calls: 1, inputTokens: 700, outputTokens: 100 },
  });
  expect(await followUp.texts('notice')).not.toContain(STARTING_AFRESH);
  expect(model.requests.at(-1).messages.filter(({ role }) => role === 'tool')).toHaveLength(4);
  expect(model.calls.at(-1).body.includes(inJson(INSTRUCTIONS))).toBe(true);
}

export async function failsAs(code, setup, reply) {
  await using bench = await prepare(setup, [reply], { limits: { retrySeconds: 0 } });

  expect(await (await bench.start('Anything')).finished()).toMatchObject({
    status: 'failed',
    output: null,
    failure: { code, message: expect.stringContaining(reply.error.message) },
    usage: { calls: 0 },
  });
}

export function failsOnRefusals(setup) {
  return Promise.all([
    failsAs('auth', setup, refusal(401, 'No such key')),
    failsAs('rate_limit', setup, refusal(429, 'Slow down')),
  ]);
}

export async function startsAfreshWhenLost(setup) {
  await using bench = await prepare(setup, [say('Answered')]);
  const { stack, api, model } = bench;
  const run = await bench.start('The first request');
  await run.finished();
  await stack.sql('UPDATE conversations SET session_id = gen_random_uuid() WHERE run_id = $1', [run.id]);

  const followUp = await api.startAt(`/runs/${run.id}/follow-up`, { prompt: 'The second request' });

  expect(await followUp.finished()).toMatchObject({ failure: null, output: 'Answered' });
  expect((await followUp.texts('notice')).filter((text) => text === STARTING_AFRESH)).toHaveLength(1);
  expect(model.requests).toHaveLength(2);
  expect(model.userText(1)).toMatch(/The second request[^]*The first request/);
}
