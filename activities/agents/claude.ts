import type { Agent } from './agent';
import { briefing } from './briefing';
import { readClaudeLine } from './claude-stream';

export const claude: Agent = {
  provider: {
    secret: 'ANTHROPIC_API_KEY',
    baseUrl: 'https://api.anthropic.com',
    keyHeader: 'x-api-key',
    paths: ['/v1/messages', '/v1/messages/count_tokens'],
  },

  // A leading slash would be taken for one of the CLI's own commands, such as /login.
  prompt: (brief) => briefing(brief).replace(/^\s*\//, 'Task: $&'),

  launch: ({ model, reasoning }, { modelUrl, token }) => ({
    command: [
      'claude',
      '--print',
      '--output-format=stream-json',
      '--verbose',
      // The container is the sandbox, and nobody is there to ask.
      '--dangerously-skip-permissions',
      // Outranks an address or key in the repository's own .claude/settings.json.
      `--settings=${JSON.stringify({ env: { ANTHROPIC_BASE_URL: modelUrl, ANTHROPIC_API_KEY: token } })}`,
      ...(model ? [`--model=${model}`] : []),
      ...(reasoning ? [`--effort=${reasoning}`] : []),
    ],
    env: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: token,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_ERROR_REPORTING: '1',
      DISABLE_TELEMETRY: '1',
    },
    promptOnStdin: true,
  }),

  read: (stream, line) =>
    stream === 'stdout' ? readClaudeLine(line) : [{ type: 'output', text: line, data: { stream } }],
};
