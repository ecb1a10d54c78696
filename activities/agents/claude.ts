import { AGENTS } from '../../domain/agent';
import type { Launch } from '../../domain/sandbox';
import type { Agent, Assignment } from './agent';
import { claudeStream } from './claude-stream';
import {
  describeServers,
  flag,
  inHome,
  INSTRUCTIONS_FILE,
  literalUrl,
  MCP_FILE,
  sessionFlag,
  SETTINGS_FILE,
} from './settings';

export const claude: Agent = {
  launch(assignment) {
    const { url, key, subscription } = assignment.access;
    const launch = claudeLike('claude', assignment, {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: subscription ? '' : key,
      CLAUDE_CODE_OAUTH_TOKEN: subscription ? key : '',
      ANTHROPIC_AUTH_TOKEN: '',
      CLAUDE_CODE_USE_BEDROCK: '',
      CLAUDE_CODE_USE_FOUNDRY: '',
      CLAUDE_CODE_USE_VERTEX: '',
      // Its own newest have no price yet, and subagents ask for these aliases.
      ANTHROPIC_DEFAULT_OPUS_MODEL: AGENTS.claude.defaultModel ?? '',
      ANTHROPIC_DEFAULT_SONNET_MODEL: 'claude-sonnet-5-5',
      // It would put a newer model in the place of an old one.
      CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP: '1',
    });
    // Otherwise a resumed conversation keeps the instructions that it began with.
    launch.command.push('--system-prompt-snapshot=off');
    return launch;
  },
  statePaths: ['.claude/projects'],
  reader: () => claudeStream({ label: AGENTS.claude.label, inputIncludesCached: false }),
};

/** Claude Code's command line, which OpenClaude shares. `access` holds the variables that lead to the model. */
export function claudeLike(program: string, assignment: Assignment, access: Record<string, string>): Launch {
  const { prompt, model, reasoning, instructions, mcpServers, conversation } = assignment;
  const files: Record<string, string> = {};
  const servers = describeServers(
    mcpServers,
    (command) => ({ command }),
    ({ url, headers }, name) => {
      // It would expand variables in `headers`, but takes a helper's output as it is.
      const file = `.runtree/headers/${name}.json`;
      files[file] = JSON.stringify(headers);
      return { type: 'http', url: literalUrl(url), headersHelper: `cat ${inHome(file)}` };
    },
  );
  const env = {
    ...access,
    ...(reasoning && { CLAUDE_CODE_EFFORT_LEVEL: reasoning }),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_TELEMETRY: '1',
  };

  return {
    command: [
      program,
      '--print',
      '--output-format=stream-json',
      '--verbose',
      // The container is the sandbox, and nobody is there to ask.
      '--dangerously-skip-permissions',
      `--settings=${inHome(SETTINGS_FILE)}`,
      `--mcp-config=${inHome(MCP_FILE)}`,
      sessionFlag(conversation),
      ...flag('model', model),
      ...flag('effort', reasoning),
      ...flag('append-system-prompt-file', instructions && inHome(INSTRUCTIONS_FILE)),
    ],
    env,
    files: {
      ...files,
      // These outrank the repository's own settings, which in turn outrank the environment.
      [SETTINGS_FILE]: JSON.stringify({ env, apiKeyHelper: '', skipWebFetchPreflight: true }),
      [MCP_FILE]: JSON.stringify({ mcpServers: servers }),
      ...(instructions && { [INSTRUCTIONS_FILE]: instructions }),
    },
    // A leading slash would be taken for one of its own commands, such as /login.
    stdin: prompt.replace(/^\s*\//, 'Task: $&'),
  };
}
