import { basename } from 'node:path';
import { stringify } from 'smol-toml';
import { fenced } from '../../domain/common/text';
import { CHECKOUT } from '../../images/layout';
import type { Agent } from './agent';
import { geminiStream } from './gemini-stream';
import {
  describeServers,
  flag,
  geminiThinking,
  Literals,
  literalUrl,
  mapValues,
  messageHooks,
  sessionFlag,
  TASK_COMMAND,
} from './settings';

const DAY_MS = 24 * 60 * 60_000;

/** The provider runs these, so they would reach hosts that are not allowed. */
const NO_WEB_TOOLS = {
  rule: [{ toolName: ['google_web_search', 'web_fetch'], decision: 'deny', priority: 999 }],
};

export const gemini: Agent = {
  launch({ prompt, model, reasoning, instructions, mcpServers, access, conversation }) {
    const literals = new Literals();
    // Headers are expanded a second time, by rules under which a backslash escapes.
    const header = (value: string): string => literals.keep(value.replaceAll('$', '\\$'));
    const thinking = reasoning && {
      match: { overrideScope: 'core' },
      modelConfig: { generateContentConfig: { thinkingConfig: geminiThinking(model, reasoning) } },
    };
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      ...(thinking && { modelConfigs: { customOverrides: [thinking] } }),
      mcpServers: describeServers(
        mcpServers,
        (command) => ({ command }),
        ({ url, headers }) => ({ httpUrl: literalUrl(url), headers: mapValues(headers, header) }),
      ),
      hooks: messageHooks('AfterTool'),
      // It ignores results, so it would end polling that makes progress. The runner watches for an agent that is stuck.
      model: { disableLoopDetection: true },
      ui: { showCompatibilityWarnings: false },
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
        // Otherwise the CLI restarts itself with a heap sized for the whole machine.
        GEMINI_CLI_NO_RELAUNCH: 'true',
        // Otherwise the CLI hangs up after a minute, and pays for the call again. The run's own limits end a wait.
        GEMINI_API_HEADERS_TIMEOUT_MS: String(DAY_MS),
        // Its own sandbox cannot start inside ours.
        GEMINI_SANDBOX: 'false',
        ...literals.env,
      },
      files: {
        [`.gemini/commands/${TASK_COMMAND.name}.toml`]: `prompt = "${TASK_COMMAND.text}"`,
        '.gemini/policies/runtree.toml': stringify(NO_WEB_TOOLS),
        '.gemini/settings.json': JSON.stringify(settings),
        ...(instructions && { '.gemini/GEMINI.md': withoutImports(instructions) }),
      },
      stdin: `/${TASK_COMMAND.name}\n${prompt}`,
      // On SIGTERM during a model call, it erases all that has happened since the prompt from the conversation.
      stopSignal: 'SIGKILL',
    };
  },
  statePaths: [`.gemini/tmp/${basename(CHECKOUT)}/chats`],
  reader: geminiStream,
};

/** Outside a code block, a word such as @types/node would be replaced by the file of that name. */
function withoutImports(text: string): string {
  return /(^|\s)@/.test(text) ? fenced(text) : text;
}
