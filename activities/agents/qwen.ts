import { AGENTS } from '../../domain/agent';
import type { Agent } from './agent';
import { claudeStream } from './claude-stream';
import {
  describeServers,
  flag,
  inHome,
  MCP_FILE,
  needsResponsesApi,
  notACommand,
  sessionFlag,
  SETTINGS_FILE,
} from './settings';

export const qwen: Agent = {
  launch({ prompt, model, reasoning, instructions, mcpServers, access, conversation }) {
    const settings = {
      model: { ...(reasoning && { reasoningEffort: reasoning }) },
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
        '--input-format=stream-json',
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
        QWEN_CODE_SUPPRESS_YOLO_WARNING: '1',
        // It would start itself again with a heap sized for the whole machine.
        QWEN_CODE_NO_RELAUNCH: 'true',
      },
      files: {
        [SETTINGS_FILE]: JSON.stringify(settings),
        [MCP_FILE]: JSON.stringify({ mcpServers: servers }),
      },
      // In plain text it would act on a leading slash, and rewrite every word that has an @.
      stdin: `${JSON.stringify({ type: 'user', message: { role: 'user', content: [{ type: 'text', text: notACommand(prompt) }] } })}\n`,
    };
  },
  statePaths: ['.qwen/projects'],
  reader: () => claudeStream({ label: AGENTS.qwen.label, inputIncludesCached: true }),
};
