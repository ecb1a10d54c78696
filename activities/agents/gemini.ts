import type { Agent } from './agent';
import { geminiStream } from './gemini-stream';
import {
  describeServers,
  flag,
  geminiThinking,
  inHome,
  Literals,
  mapValues,
  notACommand,
  sessionFlag,
  SETTINGS_FILE,
} from './settings';

export const gemini: Agent = {
  launch({ prompt, model, reasoning, instructions, mcpServers, access, conversation }) {
    const literals = new Literals();
    // Headers are expanded a second time, by rules under which a backslash escapes.
    const header = (value: string): string => literals.keep(value.replaceAll('$', '\\$'));
    const thinking = reasoning && {
      match: { model },
      modelConfig: { generateContentConfig: { thinkingConfig: geminiThinking(model, reasoning) } },
    };
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      ...(thinking && { modelConfigs: { customOverrides: [thinking] } }),
      mcpServers: describeServers(
        mcpServers,
        (command) => ({ command }),
        ({ url, headers }) => ({ httpUrl: literals.keep(url), headers: mapValues(headers, header) }),
      ),
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
    };

    return {
      command: [
        'gemini',
        '--output-format=stream-json',
        '--skip-trust',
        '--approval-mode=yolo',
        sessionFlag(conversation),
        ...flag('model', model),
      ],
      env: {
        GOOGLE_GEMINI_BASE_URL: access.url,
        GEMINI_API_KEY: access.key,
        // System settings outrank the repository's.
        GEMINI_CLI_SYSTEM_SETTINGS_PATH: inHome(SETTINGS_FILE),
        // It would start itself again with a heap sized for the whole machine.
        GEMINI_CLI_NO_RELAUNCH: 'true',
        ...literals.env,
      },
      files: {
        [SETTINGS_FILE]: JSON.stringify(settings),
        ...(instructions && { '.gemini/GEMINI.md': instructions }),
      },
      stdin: notACommand(prompt),
    };
  },
  statePaths: ['.gemini/tmp/repo/chats'],
  reader: geminiStream,
};
