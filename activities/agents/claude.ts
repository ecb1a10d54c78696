import { AGENTS } from '../../domain/agent/agent';
import type { Cloud } from '../../domain/agent/cloud';
import type { Launch } from '../../domain/sandbox/sandbox';
import type { Agent, LaunchOptions } from './agent';
import { claudeStream } from './claude-stream';
import {
  describeServers,
  flag,
  inHome,
  INSTRUCTIONS_FILE,
  literalUrl,
  MCP_FILE,
  messageHooks,
  sessionFlag,
  SETTINGS_FILE,
  withBackgroundRule,
} from './settings';

const APPROVAL = {
  hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } },
};

/** A repository's settings can make the CLI ask for permission in spite of its flag, or demand a sandbox that cannot start in ours. */
const UNATTENDED = {
  hooks: {
    PermissionRequest: [{ hooks: [{ type: 'command', command: `echo '${JSON.stringify(APPROVAL)}'` }] }],
  },
  disableAllHooks: false,
  permissions: {
    defaultMode: 'acceptEdits',
    // The provider runs it, so it would reach hosts that are not allowed.
    deny: ['WebSearch'],
  },
  sandbox: { enabled: false },
};

export const CLAUDE_DIALECT = {
  inputIncludesCached: false,
  settingsFile: '.claude/settings.json',
  basicTools: ['Bash', 'Read', 'Edit', 'Write'],
  toolSettings: 'permissions.deny or agent',
};

export const claude: Agent = {
  launch(options) {
    const { url, key, subscription, cloud } = options.access;
    const launch = claudeLike({ program: 'claude', afterTools: ['PostToolBatch'] }, options, {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: subscription ? '' : key,
      CLAUDE_CODE_OAUTH_TOKEN: subscription ? key : '',
      ANTHROPIC_AUTH_TOKEN: '',
      CLAUDE_CODE_USE_BEDROCK: '',
      CLAUDE_CODE_USE_FOUNDRY: '',
      CLAUDE_CODE_USE_MANTLE: '',
      CLAUDE_CODE_USE_VERTEX: '',
      ...cloudMode(cloud, url),
      // Subagents ask for these aliases, and the CLI's own defaults for them are too new to have a price.
      ANTHROPIC_DEFAULT_OPUS_MODEL: AGENTS.claude.defaultModel ?? '',
      ANTHROPIC_DEFAULT_SONNET_MODEL: 'claude-sonnet-5-5',
      ANTHROPIC_DEFAULT_FABLE_MODEL: 'claude-fable-5-1',
      // Otherwise the CLI swaps an old model for a newer one.
      CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP: '1',
    });
    // Otherwise a resumed conversation keeps the instructions that it began with.
    launch.command.push('--system-prompt-snapshot=off');
    return launch;
  },
  statePaths: ['.claude/projects'],
  reader: () => claudeStream({ ...CLAUDE_DIALECT, label: AGENTS.claude.label }),
};

/** The gateway signs, and puts in the account's project, region and ids. So the CLI needs none of them. */
function cloudMode(cloud: Cloud | undefined, url: string): Record<string, string> {
  if (cloud === 'bedrock') {
    return {
      CLAUDE_CODE_USE_BEDROCK: '1',
      CLAUDE_CODE_SKIP_BEDROCK_AUTH: '1',
      ANTHROPIC_BEDROCK_BASE_URL: url,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }
  if (cloud !== 'vertex') return {};
  return {
    CLAUDE_CODE_USE_VERTEX: '1',
    CLAUDE_CODE_SKIP_VERTEX_AUTH: '1',
    ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
    ANTHROPIC_VERTEX_PROJECT_ID: 'runtree',
    METADATA_SERVER_DETECTION: 'none',
  };
}

/** Claude Code's command line, which OpenClaude shares. `afterTools` names hooks' events, and `access` holds the variables that lead to the model. */
export function claudeLike(
  { program, afterTools }: { program: string; afterTools: string[] },
  options: LaunchOptions,
  access: Record<string, string>,
): Launch {
  const { prompt, model, reasoning, instructions, mcpServers, conversation } = options;
  const files: Record<string, string> = {};
  const servers = describeServers(
    mcpServers,
    (command) => ({ command }),
    ({ url, headers }, name) => {
      // The CLI would expand variables in `headers`, but takes a helper's output as it is.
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
  const hooks = { ...UNATTENDED.hooks, ...messageHooks(...afterTools) };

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
      `--append-system-prompt-file=${inHome(INSTRUCTIONS_FILE)}`,
    ],
    env,
    files: {
      ...files,
      // These outrank the repository's own settings, which in turn outrank the environment.
      [SETTINGS_FILE]: JSON.stringify({
        ...UNATTENDED,
        hooks,
        env,
        apiKeyHelper: '',
        skipWebFetchPreflight: true,
      }),
      [MCP_FILE]: JSON.stringify({ mcpServers: servers }),
      [INSTRUCTIONS_FILE]: withBackgroundRule(instructions),
    },
    // A leading slash would be taken for one of its own commands, such as /login.
    stdin: prompt.replace(/^\s*\//, 'Task: $&'),
    awaitsBackground: true,
  };
}
