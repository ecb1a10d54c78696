import { AGENTS } from '../../domain/agent/agent';
import type { Agent } from './agent';
import { claudeStream } from './claude-stream';
import {
  describeServers,
  flag,
  inHome,
  MCP_FILE,
  messageHooks,
  needsResponsesApi,
  sessionFlag,
  SETTINGS_FILE,
  TASK_COMMAND,
} from './settings';

const REPOSITORY_SETTINGS = '.qwen/settings.json';

export const qwen: Agent = {
  launch({ prompt, model, reasoning, instructions, mcpServers, access, conversation }) {
    const settings = {
      // Its cap would end a long task that has run its tests six times. The runner watches for an agent that is stuck.
      model: { maxToolCallsPerTurn: 0, ...(reasoning && { reasoningEffort: reasoning }) },
      hooks: messageHooks('PostToolBatch'),
      disableAllHooks: false,
      // A repository's list of models would give this one another address.
      modelProviders: { openai: [], 'openai-responses': [] },
      // In a folder that it does not trust, it would offer no tool that writes.
      security: { folderTrust: { enabled: false } },
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      // These make further model calls after the answer, for a home that is thrown away.
      memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
    };
    const servers = describeServers(
      mcpServers,
      (command) => ({ command }),
      ({ url, headers }) => ({ httpUrl: url, headers }),
    );

    return {
      command: [
        'qwen',
        '--output-format=stream-json',
        '--approval-mode=yolo',
        `--auth-type=${needsResponsesApi(model) ? 'openai-responses' : 'openai'}`,
        `--mcp-config=${inHome(MCP_FILE)}`,
        sessionFlag(conversation),
        ...flag('model', model),
        ...flag('append-system-prompt', instructions),
      ],
      env: {
        OPENAI_BASE_URL: `${access.url}/v1`,
        OPENAI_API_KEY: access.key,
        // System settings outrank the repository's.
        QWEN_CODE_SYSTEM_SETTINGS_PATH: inHome(SETTINGS_FILE),
        // Its own sandbox cannot start inside ours.
        QWEN_SANDBOX: 'false',
        // The provider runs it, so it would reach hosts that are not allowed.
        ENABLE_WEB_SEARCH: 'false',
        QWEN_CODE_SUPPRESS_YOLO_WARNING: '1',
        // Otherwise the CLI restarts itself with a heap sized for the whole machine.
        QWEN_CODE_NO_RELAUNCH: 'true',
      },
      files: {
        [`.qwen/commands/${TASK_COMMAND.name}.md`]: TASK_COMMAND.text,
        [SETTINGS_FILE]: JSON.stringify(settings),
        [MCP_FILE]: JSON.stringify({ mcpServers: servers }),
      },
      stdin: `/${TASK_COMMAND.name}\n${prompt}`,
      // The CLI adds a $version, and moves aside a file that it cannot parse.
      rewrites: [REPOSITORY_SETTINGS, `${REPOSITORY_SETTINGS}.corrupted`],
    };
  },
  statePaths: ['.qwen/projects'],
  reader: () =>
    claudeStream({
      label: AGENTS.qwen.label,
      inputIncludesCached: true,
      settingsFile: REPOSITORY_SETTINGS,
      basicTools: ['run_shell_command', 'read_file', 'edit', 'write_file'],
      toolSettings: 'permissions.deny or tools',
    }),
};
