// What no test with a real CLI can show: GitHub is out of reach, and OpenClaude is not installed.
import { agents } from '../../activities/agents';
import { unhonouredSetting } from '../../domain/agent/choice';

const options = {
  prompt: '/login is broken',
  model: 'gpt-5.4',
  reasoning: 'high',
  instructions: 'Be brief',
  mcpServers: { docs: { command: '/bin/docs' } },
  access: { provider: 'openai', url: 'http://gateway', key: 'token', subscription: false },
  conversation: { id: 'earlier', resume: true },
};

test('OpenClaude is started as its documentation says', () => {
  const { command, env, files, stdin } = agents.openclaude.launch(options);
  const fileOf = (flag) => files[command.find((word) => word.startsWith(flag)).split('=/work/home/')[1]];

  expect(command[0]).toBe('openclaude');
  expect(command).toEqual(expect.arrayContaining(['--resume=earlier', '--model=gpt-5.4', '--effort=high']));
  expect(env).toMatchObject({
    CLAUDE_CODE_USE_OPENAI: '1',
    OPENAI_BASE_URL: 'http://gateway/v1',
    OPENAI_API_KEY: 'token',
  });
  expect(fileOf('--append-system-prompt-file')).toMatch(/^Be brief\n/);
  expect(JSON.parse(fileOf('--mcp-config'))).toEqual({ mcpServers: options.mcpServers });
  expect(stdin).toBe('Task: /login is broken');
});

test('Copilot on a subscription gets its token, and no other provider', () => {
  const access = { ...options.access, provider: 'github' };

  expect(agents.copilot.launch({ ...options, access }).env).toEqual({ COPILOT_GITHUB_TOKEN: 'token' });
});

test('Codex on a subscription gets its token, and no other provider', () => {
  const access = { ...options.access, provider: 'chatgpt' };

  const { env, files } = agents.codex.launch({ ...options, access });

  expect(env).toEqual({ CODEX_ACCESS_TOKEN: 'token' });
  expect(files['.codex/config.toml']).not.toContain('model_provider');
});

test.each([
  ['reasoning', { agent: 'gemini', reasoning: 'max' }],
  ['reasoning', { agent: 'claude', model: 'claude-haiku-4-5', reasoning: 'low' }],
  ['reasoning', { agent: 'opencode', model: 'claude-sonnet-4-20250514', reasoning: 'low' }],
  [undefined, { agent: 'claude', model: 'claude-opus-4-5', reasoning: 'low' }],
  [undefined, { agent: 'copilot', model: 'claude-haiku-4-5', reasoning: 'low' }],
  ['model', { agent: 'qwen' }],
  ['provider', { agent: 'codex', profile: { provider: 'google' } }],
])('the setting that is refused is %s for %j', (field, choice) => {
  const unset = { model: null, reasoning: null, budget: {}, profile: null };

  expect(unhonouredSetting({ ...unset, ...choice })?.[0]).toBe(field);
});
